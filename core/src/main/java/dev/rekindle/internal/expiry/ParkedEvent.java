package dev.rekindle.internal.expiry;

import dev.rekindle.DeadLetter;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Event;
import java.time.Instant;
import java.util.Optional;
import reactor.core.publisher.Mono;

/** {@link DeadLetter} on a group's event. Thread-safe. */
final class ParkedEvent<K, V> implements DeadLetter<K, V> {
  private final ConsumerGroup<K, V> group;
  private final Event event;

  ParkedEvent(ConsumerGroup<K, V> group, Event event) {
    this.group = group;
    this.event = event;
  }

  @Override
  public Optional<K> key() {
    return Optional.ofNullable(group.cache.encoding.decode(event.receipt().key()));
  }

  @Override
  public String rawKey() {
    return event.receipt().key().text();
  }

  @Override
  public Optional<V> value() {
    return Optional.ofNullable(group.cache.encoding.decode(event.entry()));
  }

  @Override
  public byte[] payload() {
    return event.entry().payload().clone();
  }

  @Override
  public Instant deadline() {
    return Instant.ofEpochMilli(event.entry().deadline());
  }

  @Override
  public int attempts() {
    return event.receipt().attempt();
  }

  @Override
  public String reason() {
    return event.reason();
  }

  @Override
  public String message() {
    return event.message();
  }

  @Override
  public Mono<Boolean> requeue() {
    return group.cache.call(
        done -> group.events.requeue(event.receipt(), done), Completion.Outcome::applied);
  }

  @Override
  public Mono<Boolean> discard() {
    return group.cache.call(
        done -> group.events.discard(event.receipt(), done), Completion.Outcome::applied);
  }
}
