package dev.rekindle.internal.state;

/** Tells whether nothing that a value leads to can be changed. When in doubt, it says no. */
public final class Immutability {
  private Immutability() {}

  public static boolean isDeep(Object value) {
    try {
      return TreeWalk.allMatch(value, (_, form) -> form.immutable());
    } catch (RuntimeException | LinkageError _) {
      return false; // With a codec of the application's, a class need not be open to reflection.
    }
  }
}
