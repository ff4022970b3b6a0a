package dev.rekindle.internal.loading;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Leases;
import java.util.function.Consumer;

/** The phase that asks Redis for the lease. */
final class LeaseRequest<V> implements Phase, Completion {
  /** What is known of the key, which decides how to ask. */
  enum Kind {
    /** Nobody has read it, but it is likely to hold nothing. */
    GUESSED_VACANT,
    /** A read found nothing there. */
    VACANT,
    MISS,
    /** Nobody waits for the result. */
    REFRESH
  }

  private final Leases leases;
  private final Key key;
  private final Kind kind;
  private final LeaseHistory history;
  private final Consumer<PhaseEnd<V>> onEnd;

  LeaseRequest(
      Leases leases, Key key, Kind kind, LeaseHistory history, Consumer<PhaseEnd<V>> onEnd) {
    this.leases = leases;
    this.key = key;
    this.kind = kind;
    this.history = history;
    this.onEnd = onEnd;
  }

  boolean isGuess() {
    return kind == Kind.GUESSED_VACANT;
  }

  @Override
  public void start() {
    Leases.Purpose miss = history.waited ? Leases.Purpose.MISS_AFTER_WAITING : Leases.Purpose.MISS;
    switch (kind) {
      case GUESSED_VACANT, VACANT -> leases.acquireVacant(key, this);
      case MISS -> leases.acquire(key, history.unusableStamp, miss, this);
      case REFRESH -> leases.acquire(key, history.unusableStamp, Leases.Purpose.REFRESH, this);
    }
  }

  @Override
  public void done(Outcome outcome) {
    if (outcome.applied()) {
      onEnd.accept(
          new PhaseEnd.Leased<>(
              outcome.stamp(), outcome.sentAt(), outcome.code() == Leases.OVER_SAME_ENTRY));
      return;
    }
    onEnd.accept(
        switch (kind) {
          case GUESSED_VACANT -> new PhaseEnd.Dismissed<>();
          case VACANT -> {
            history.waited = true; // Whatever is there came after the read.
            yield new PhaseEnd.AskAgain<>();
          }
          case MISS, REFRESH -> new PhaseEnd.Occupied<>(outcome.reading());
        });
  }

  @Override
  public void failed(RuntimeException failure) {
    // Short of an outage, a server that refuses the script may still serve a hit.
    onEnd.accept(
        isGuess() && !(failure instanceof RedisUnavailableException)
            ? new PhaseEnd.Dismissed<>()
            : new PhaseEnd.RedisFailed<>(failure));
  }

  @Override
  public boolean abandon() {
    return false;
  }
}
