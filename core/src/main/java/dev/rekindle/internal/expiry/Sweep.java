package dev.rekindle.internal.expiry;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.storage.DueSet.Claimed;
import java.util.function.Consumer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One consumer's sweep of a cache's sorted sets. For the loop only.
 *
 * <p>Its backpressure is the {@link Demand}, which acts before a claim is sent. An operator's
 * prefetch would instead hold events that nobody has asked for. Closing the demand ends the sweep,
 * after the claims that are under way, which cancelling would leave to lapse.
 *
 * @param onMistake hears of a set-up mistake; outages pass by themselves
 */
record Sweep(
    Flux<Long> ticks, Agenda agenda, Demand demand, Consumer<RedisSetupException> onMistake) {
  private static final long RETRY_MILLIS = 100;
  private static final long RETRY_AFTER_MISTAKE_MILLIS = 1_000;

  /** Emits each claim that took events. */
  Flux<Claimed> claims() {
    return Flux.merge(ticks, agenda.alarms())
        .doOnSubscribe(_ -> demand.onRoom(agenda::ringIfDue))
        .takeUntilOther(demand.closing())
        .filter(_ -> agenda.hasDueSets() && demand.exists())
        .concatMapIterable(_ -> agenda.takeDueSets())
        .flatMap(this::visit, Integer.MAX_VALUE)
        .filter(claimed -> !claimed.events().isEmpty())
        .doFinally(_ -> agenda.close());
  }

  /** Claims what a set has due, and then looks when to come back. */
  private Flux<Claimed> visit(Agenda.Slot slot) {
    Flux<Claimed> claims =
        slot.ripe ? new Drain(slot.set, demand, slot.due).claims() : Flux.empty();
    return claims
        .doOnNext(claimed -> {
          if (claimed.examined() > claimed.events().size()) {
            slot.set.feeds().forEach(agenda::fed);
          }
        })
        .concatWith(Mono.defer(() -> planNextVisit(slot)))
        .doOnError(failure -> failed(slot, failure))
        .onErrorComplete();
  }

  private Mono<Claimed> planNextVisit(Agenda.Slot slot) {
    return demand.isClosed() || agenda.planFromForecast(slot)
        ? Mono.empty()
        : slot.set
            .peek(slot.looksAhead)
            .doOnNext(peek -> agenda.plan(slot, peek))
            .then(Mono.empty());
  }

  private void failed(Agenda.Slot slot, Throwable failure) {
    agenda.retryAfter(slot, retryMillisAfter(failure));
    if (failure instanceof RedisSetupException mistake) {
      onMistake.accept(mistake);
    }
  }

  static long retryMillisAfter(Throwable failure) {
    return failure instanceof RedisSetupException ? RETRY_AFTER_MISTAKE_MILLIS : RETRY_MILLIS;
  }
}
