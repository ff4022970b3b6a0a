package dev.rekindle.internal.expiry;

import static java.util.Objects.requireNonNull;

import dev.rekindle.ExpiryGroup;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.DueSets;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Events;
import dev.rekindle.internal.storage.Groups;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.Counters;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** An expiring cache's consumer groups, and what they share. Thread-safe. */
public final class Expiries<K, V> {
  private static final Pattern GROUP_NAME = Pattern.compile("[\\w.-]{1,64}");

  final String name;
  final long visibilityMillis;
  final Sweeps sweeps;
  final Groups groups;
  final Encoding<K, V> encoding;
  final Counters counters;
  final ThreadHandoff handoff;

  /** The cache's scheduler, if it has one. */
  final @Nullable Scheduler scheduler;

  private final ScriptEnvelope envelope;
  private final Map<String, ConsumerGroup<K, V>> byName = new ConcurrentHashMap<>();

  public Expiries(
      Sweeps sweeps,
      ScriptEnvelope envelope,
      CacheSpec<K, V> spec,
      Encoding<K, V> encoding,
      Counters counters,
      ThreadHandoff handoff) {
    this.name = spec.name;
    this.visibilityMillis = spec.visibilityMillis;
    this.sweeps = sweeps;
    this.groups = new Groups(envelope);
    this.encoding = encoding;
    this.counters = counters;
    this.handoff = handoff;
    this.scheduler = spec.scheduler;
    this.envelope = envelope;
  }

  public ExpiryGroup<K, V> group(String group) {
    return consumersOf(group);
  }

  /** Returns a group's events in Redis. Their publishers emit on the loop. */
  public Events eventsOf(String group) {
    return consumersOf(group).events;
  }

  /** Returns the list of groups in Redis. Its publishers emit on the loop. */
  public Groups groups() {
    return groups;
  }

  private ConsumerGroup<K, V> consumersOf(String group) {
    Checks.argument(
        GROUP_NAME.matcher(requireNonNull(group, "group")).matches(),
        "a group's name must be 1 to 64 ASCII letters, digits, '.', '_' or '-', but was \""
            + group
            + "\"");
    return byName.computeIfAbsent(
        group, _ -> new ConsumerGroup<>(this, group, new Events(envelope, group)));
  }

  /** Emits whether this instance's handlers have an event in hand, or one that is due to come. */
  public Mono<Boolean> handlersHaveWork() {
    return Flux.fromIterable(byName.values())
        .flatMap(ConsumerGroup::handlersHaveWork)
        .reduce(false, Boolean::logicalOr);
  }

  /** Lets go of the events that streams hold. For the loop only. */
  public void close() {
    byName.values().forEach(group -> group.held.releaseAll());
  }

  DueSets setsOf(Events group, int maxAttempts) {
    return new DueSets(
        envelope, new DueSets.Claimant(groups, group, visibilityMillis, maxAttempts));
  }

  /** Moves a result from the loop to where the cache emits. */
  public <T> Mono<T> offTheLoop(Mono<T> result) {
    return handoff.emit(result, scheduler);
  }

  /** Moves results from the loop to where the cache emits. */
  public <T> Flux<T> offTheLoop(Flux<T> results) {
    return handoff.emit(results, scheduler);
  }

  /** Runs an operation on the loop when subscribed to, and emits its result off the loop. */
  <T> Mono<T> call(
      Consumer<Completion> operation, Function<Completion.Outcome, @Nullable T> result) {
    Mono<T> onUserThread =
        Mono.create(sink ->
            sweeps.loop.execute(() ->
                operation.accept(
                    Completion.of(
                        outcome -> handoff.execute(() -> sink.success(result.apply(outcome))),
                        failure -> handoff.execute(() -> sink.error(failure))))));
    return scheduler == null ? onUserThread : onUserThread.publishOn(scheduler);
  }
}
