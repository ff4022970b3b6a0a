package dev.rekindle.internal.loading;

/**
 * Decides when a caller asks for the lease without reading first, which saves a round trip while a
 * cache is cold. A wrong guess costs one, so guessing needs a long run of misses, grows with its
 * success, and stops at the first key that holds anything. For the loop only.
 */
final class MissStreak {
  private static final int LONG_RUN = 128;
  private static final int MOST_GUESSES = 1024;

  private final boolean enabled;

  /** Beyond {@link #LONG_RUN}, the number of guesses that may be under way. */
  private int credit;

  /** Creates it. A cache with indexes has no cheap way to lease a vacant key, and never guesses. */
  MissStreak(boolean enabled) {
    this.enabled = enabled;
  }

  /** Notes a key that holds nothing, and returns whether it can be leased the cheap way. */
  boolean vacant() {
    earn(1);
    return enabled;
  }

  void reset() {
    credit = 0;
  }

  boolean allowsGuess() {
    return enabled && credit > LONG_RUN;
  }

  void guessing() {
    credit--;
  }

  void guessEnded(boolean right) {
    if (right) {
      earn(2);
    } else {
      reset();
    }
  }

  private void earn(int guesses) {
    credit = Math.min(credit + guesses, LONG_RUN + MOST_GUESSES);
  }
}
