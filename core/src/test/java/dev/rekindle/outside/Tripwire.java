package dev.rekindle.outside;

/** Shows whether naming a class in stored data ran any of its code. */
public final class Tripwire {
  static {
    System.setProperty("rekindle.tripwire", "initialized");
  }

  private Tripwire() {}
}
