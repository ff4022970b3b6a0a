package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Reading;
import java.time.Duration;
import java.util.function.Consumer;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/** The phase that waits while another instance holds the lease. */
final class LeaseWatch<V> implements Phase {
  /** Polls are the safety net under pushes, or all there is without them. */
  private static final Backoff POLL_WITH_PUSHES = new Backoff(250, 1_000);

  private static final Backoff POLL_ALONE = new Backoff(5, 100);

  private final Loop loop;
  private final KeyWatch key;
  private final EntryJudge judge;
  private final LeaseHistory history;
  private final long giveUpAt;
  private final Consumer<PhaseEnd<V>> onEnd;
  private Disposable watching = Disposables.disposed();

  LeaseWatch(
      Loop loop,
      KeyWatch key,
      EntryJudge judge,
      LeaseHistory history,
      long giveUpAt,
      Consumer<PhaseEnd<V>> onEnd) {
    this.loop = loop;
    this.key = key;
    this.judge = judge;
    this.history = history;
    this.giveUpAt = giveUpAt;
    this.onEnd = onEnd;
  }

  @Override
  public void start() {
    watching =
        key.readings()
            .switchMap(this::endUnlessItChanges)
            .next()
            .onErrorResume(
                RuntimeException.class, failure -> Mono.just(new PhaseEnd.RedisFailed<>(failure)))
            .subscribe(onEnd, Loop::dropped);
  }

  private Mono<PhaseEnd<V>> endUnlessItChanges(Reading reading) {
    if (judge.judge(reading, history) != EntryJudge.Verdict.AWAIT_LEASE) {
      return Mono.just(new PhaseEnd.Occupied<>(reading));
    }
    Entry lease = requireNonNull(reading.entry());
    history.sawLease(lease);
    if (history.othersKeepFailing()) {
      return Mono.just(new PhaseEnd.OthersFailed<>());
    }
    long poll = (reading.tracked() ? POLL_WITH_PUSHES : POLL_ALONE).after(++history.polls);
    long untilItEnds = Math.min(lease.guardedUntil() - reading.now(), giveUpAt - loop.millis());
    return Mono.delay(Duration.ofMillis(Math.clamp(untilItEnds, 0, poll) + 1), loop.scheduler())
        .map(_ -> new PhaseEnd.AskAgain<>());
  }

  @Override
  public void keyChanged() {
    key.changed();
  }

  @Override
  public boolean abandon() {
    watching.dispose();
    return true;
  }
}
