package dev.rekindle.internal.loading;

/**
 * Decides when a call asks for the lease without reading first, which saves a round trip while a
 * cache is cold. A wrong guess costs one, so guessing needs a long run of misses, grows with its
 * success, and stops at the first key that holds anything. For the loop only.
 */
final class MissStreak {
  private static final int LONG_RUN = 128;
  private static final int MOST_GUESSES = 1024;

  /** Beyond {@link #LONG_RUN}, the number of guesses that may be under way. */
  private int credit;

  void vacant() {
    credit = Math.min(credit + 1, LONG_RUN + MOST_GUESSES);
  }

  void reset() {
    credit = 0;
  }

  boolean allowsGuess() {
    return credit > LONG_RUN;
  }

  void guessing() {
    credit--;
  }

  void guessedRight() {
    credit++;
    vacant();
  }
}
