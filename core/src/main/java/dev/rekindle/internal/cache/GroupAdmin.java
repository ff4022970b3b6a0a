package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.CacheAdmin;
import dev.rekindle.EntryReport;
import dev.rekindle.ExpiryAdmin;
import dev.rekindle.internal.expiry.Expiries;
import dev.rekindle.internal.support.Counters;
import java.time.Duration;
import java.util.Map;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@link ExpiryAdmin} on the layers below. */
final class GroupAdmin<K> implements ExpiryAdmin<K> {
  private final CacheAdmin<K> entries;
  private final Expiries<K, ?> expiries;
  private final Counters counters;

  GroupAdmin(Parts<K, ?> parts, Expiries<K, ?> expiries) {
    this.entries = parts.admin();
    this.expiries = expiries;
    this.counters = parts.counters();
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
    return expiries.offTheLoop(expiries.groups().names());
  }

  @Override
  public Mono<Void> createGroup(String group) {
    return expiries.offTheLoop(expiries.groups().create(expiries.eventsOf(group)));
  }

  @Override
  public Mono<Void> retireGroup(String group) {
    return expiries.offTheLoop(expiries.groups().retire(expiries.eventsOf(group)));
  }

  @Override
  public Mono<Long> requeueDeadLetters(String group) {
    return expiries.offTheLoop(expiries.eventsOf(group).requeueAll(null));
  }

  @Override
  public Mono<Long> requeueDeadLetters(String group, String reason) {
    return expiries.offTheLoop(
        expiries.eventsOf(group).requeueAll(requireNonNull(reason, "reason")));
  }

  @Override
  public Mono<Long> discardDeadLetters(String group) {
    return expiries.offTheLoop(expiries.eventsOf(group).discardAll(null));
  }

  @Override
  public Mono<Long> discardDeadLetters(String group, String reason) {
    return expiries.offTheLoop(
        expiries.eventsOf(group).discardAll(requireNonNull(reason, "reason")));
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
