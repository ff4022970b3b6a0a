package dev.rekindle.internal.expiry;

import dev.rekindle.Expiration;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.support.Checks;
import java.time.Duration;
import java.time.Instant;
import reactor.core.publisher.Mono;

/** One delivery of an event, decoded. Thread-safe. */
final class Delivery<K, V> implements Expiration<K, V> {
  private final ConsumerGroup<K, V> group;
  private final Event.Receipt receipt;
  private final K key;
  private final V value;
  private final long deadline;
  private volatile boolean postponed;

  Delivery(ConsumerGroup<K, V> group, Event event, K key, V value) {
    this.group = group;
    this.receipt = event.receipt();
    this.key = key;
    this.value = value;
    this.deadline = event.entry().deadline();
  }

  @Override
  public K key() {
    return key;
  }

  @Override
  public V value() {
    return value;
  }

  @Override
  public Instant deadline() {
    return Instant.ofEpochMilli(deadline);
  }

  @Override
  public int attempt() {
    return receipt.attempt();
  }

  @Override
  public Mono<Void> ack() {
    return group.cache.call(
        done -> {
          group.held.forget(receipt);
          group.events.acknowledge(receipt, done);
        },
        _ -> null);
  }

  @Override
  public Mono<Void> postpone(Duration delay) {
    long millis = Checks.millis("delay", delay);
    return group
        .cache
        .<Void>call(
            done -> {
              group.held.forget(receipt);
              group.events.postpone(receipt, millis, group.thenLookFor(receipt, done));
            },
            _ -> null)
        .doFirst(() -> postponed = true);
  }

  /** Returns whether its handler has asked for it to come again, even if that has failed. */
  boolean isPostponed() {
    return postponed;
  }

  @Override
  public Mono<Boolean> extend(Duration time) {
    long millis = Checks.millis("time", time);
    return group.cache.call(
        done -> {
          group.held.extend(receipt, millis);
          group.events.extend(receipt, millis, done);
        },
        Completion.Outcome::applied);
  }

  @Override
  public String toString() {
    return "Expiration[key=" + key + ", deadline=" + deadline() + ", attempt=" + attempt() + "]";
  }
}
