package dev.rekindle.internal.near;

import dev.rekindle.internal.storage.ValueCopies;
import dev.rekindle.internal.transport.Session;
import org.jspecify.annotations.Nullable;

/**
 * A value in the near cache, or a known absence. It has all that a hit needs, because a hit's time
 * goes into fetching objects from memory. Thread-safe.
 */
public final class NearEntry<V> {
  /**
   * How long an entry may be served, by the clock of the session that read it.
   *
   * @param servedUntil when every caller must go to Redis, which may extend the deadline
   * @param quietUntil when a caller with a loader must go to Redis, which may start a refresh
   */
  public record Validity(long deadline, long servedUntil, long quietUntil, Session session) {}

  final int weight;
  final Runnable onRemoval;
  volatile boolean voided;

  private final @Nullable V shared;
  private final @Nullable ValueCopies<V> copies;
  private final long deadline;
  private final long servedUntil;
  private final long quietUntil;
  private final Session session;

  /** Creates it, from copies of which one has been taken, or from null for an absence. */
  NearEntry(@Nullable ValueCopies<V> copies, Validity validity, int weight, Runnable onRemoval) {
    this.shared = copies == null ? null : copies.shared();
    this.copies = shared == null ? copies : null;
    this.deadline = validity.deadline;
    this.servedUntil = validity.servedUntil;
    this.quietUntil = Math.min(validity.quietUntil, servedUntil);
    this.session = validity.session;
    this.weight = weight;
    this.onRemoval = onRemoval;
  }

  boolean serves(boolean hasLoader) {
    return !voided && session.trustedNow() < (hasLoader ? quietUntil : servedUntil);
  }

  boolean servesInOutage(long outageMillis) {
    return !voided && session.millisSinceConfirmed() < outageMillis && session.now() < deadline;
  }

  public boolean isAbsence() {
    return shared == null && copies == null;
  }

  /** Returns an object for one caller, or null if there is none. */
  public @Nullable V take() {
    return copies == null ? shared : copies.take();
  }
}
