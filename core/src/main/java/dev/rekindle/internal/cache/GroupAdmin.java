package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.CacheAdmin;
import dev.rekindle.EntryReport;
import dev.rekindle.ExpiryAdmin;
import dev.rekindle.internal.expiry.Expiries;
import dev.rekindle.internal.support.Counters;
import java.time.Duration;
import java.util.Map;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** {@link ExpiryAdmin} on the layers below. */
final class GroupAdmin<K> implements ExpiryAdmin<K> {
  private final CacheAdmin<K> entries;
  private final Expiries<K, ?> expiries;
  private final Counters counters;
  private final Scheduler emitOn;

  GroupAdmin(Parts<K, ?> parts, Expiries<K, ?> expiries) {
    this.entries = parts.admin();
    this.expiries = expiries;
    this.counters = parts.counters();
    this.emitOn = requireNonNullElse(parts.scheduler(), parts.handoff().scheduler());
  }

  @Override
  public Mono<EntryReport> inspect(K key) {
    return entries.inspect(key);
  }

  @Override
  public Mono<EntryReport> inspectRaw(String rawKey) {
    return entries.inspectRaw(rawKey);
  }

  @Override
  public Map<String, String> settings() {
    return entries.settings();
  }

  @Override
  public Flux<String> groups() {
    return expiries.groups().names().publishOn(emitOn);
  }

  @Override
  public Mono<Void> createGroup(String group) {
    return expiries.groups().create(expiries.eventsOf(group)).publishOn(emitOn);
  }

  @Override
  public Mono<Void> retireGroup(String group) {
    return expiries.groups().retire(expiries.eventsOf(group)).publishOn(emitOn);
  }

  @Override
  public Mono<Long> requeueDeadLetters(String group) {
    return expiries.eventsOf(group).requeueAll(null).publishOn(emitOn);
  }

  @Override
  public Mono<Long> requeueDeadLetters(String group, String reason) {
    return expiries.eventsOf(group).requeueAll(requireNonNull(reason, "reason")).publishOn(emitOn);
  }

  @Override
  public Mono<Long> discardDeadLetters(String group) {
    return expiries.eventsOf(group).discardAll(null).publishOn(emitOn);
  }

  @Override
  public Mono<Long> discardDeadLetters(String group, String reason) {
    return expiries.eventsOf(group).discardAll(requireNonNull(reason, "reason")).publishOn(emitOn);
  }

  @Override
  public long expirations(String group) {
    return counters.deliveriesTo(requireNonNull(group, "group")).count.sum();
  }

  @Override
  public Duration sweepLag(String group) {
    return Duration.ofMillis(counters.deliveriesTo(requireNonNull(group, "group")).lagMillis.get());
  }
}
