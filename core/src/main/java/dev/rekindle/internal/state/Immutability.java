package dev.rekindle.internal.state;

/** Tells whether nothing that a value leads to can be changed. When in doubt, it says no. */
public final class Immutability {
  private Immutability() {}

  public static boolean isDeep(Object value) {
    return TreeWalk.allMatch(value, (_, form) -> form.immutable());
  }
}
