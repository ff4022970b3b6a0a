package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.CacheAdmin;
import dev.rekindle.EntryReport;
import dev.rekindle.EntryReport.State;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Reading;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** {@link CacheAdmin} on the layers below. */
final class Inspector<K> implements CacheAdmin<K> {
  private record Found(Reading reading, String redisKey) {}

  private record Report(
      State state,
      boolean isLoading,
      String redisKey,
      Optional<Duration> age,
      Optional<Instant> deadline,
      Optional<ExpiryTiers.Handling> tier,
      int bytes,
      List<String> tags)
      implements EntryReport {}

  private final Map<String, String> settings;
  private final ExpiryTiers tiers;
  private final boolean hasEvents;
  private final ThreadHandoff handoff;
  private final @Nullable Scheduler emitOn;
  private final Encoding<K, ?> encoding;
  private final Keyspace keyspace;
  private final Function<Key, Mono<Reading>> reader;

  /** Takes a reader that emits on the loop, and a scheduler that is not the loop. */
  Inspector(
      CacheSpec<K, ?> spec,
      ThreadHandoff handoff,
      Encoding<K, ?> encoding,
      Keyspace keyspace,
      Function<Key, Mono<Reading>> reader) {
    this.settings = SettingsText.of(spec);
    this.tiers = spec.tiers();
    this.hasEvents = spec.contents.hasEvents();
    this.handoff = handoff;
    this.emitOn = spec.scheduler;
    this.encoding = encoding;
    this.keyspace = keyspace;
    this.reader = reader;
  }

  @Override
  public Map<String, String> settings() {
    return settings;
  }

  @Override
  public Mono<EntryReport> inspect(K key) {
    requireNonNull(key, "key");
    return read(() -> encoding.key(key));
  }

  @Override
  public Mono<EntryReport> inspectRaw(String rawKey) {
    requireNonNull(rawKey, "rawKey");
    return read(() -> encoding.rawKey(rawKey));
  }

  private Mono<EntryReport> read(Supplier<Key> id) {
    return Mono.fromSupplier(id)
        .flatMap(key -> reader.apply(key).map(reading -> new Found(reading, keyspace.nameOf(key))))
        .as(found -> handoff.emit(found, emitOn))
        .map(this::report);
  }

  private EntryReport report(Found found) {
    long now = found.reading.now();
    Optional<Entry> held = Optional.ofNullable(found.reading.entry());
    boolean loading =
        held.filter(it -> it.leaseToken() != 0 && now < it.guardedUntil()).isPresent();
    Optional<Entry> entry =
        held.filter(it ->
            it.kind() == Entry.Kind.VALUE
                || (it.kind() == Entry.Kind.ABSENT && now < it.deadline()));
    Optional<Entry> expiring = entry.filter(it -> it.lifetime() != Lifetimes.FOREVER);
    State state =
        entry
            .or(() -> held.filter(it -> it.kind() == Entry.Kind.FOREIGN))
            .map(it -> stateOf(it, now))
            .orElse(loading ? State.LOADING : State.ABSENT);
    return new Report(
        state,
        loading,
        found.redisKey,
        entry.map(it -> Duration.ofMillis(Math.max(0, now - it.written()))),
        expiring.map(it -> Instant.ofEpochMilli(it.deadline())),
        expiring.map(it -> TierBand.handlingOf(tiers, it.lifetime())),
        entry.map(it -> it.payload().length).orElse(0),
        entry.map(Entry::tagNames).orElse(List.of()));
  }

  private State stateOf(Entry entry, long now) {
    if (entry.kind() == Entry.Kind.ABSENT) {
      return State.KNOWN_ABSENT;
    }
    if (!encoding.canDecode(entry)) {
      return State.UNREADABLE;
    }
    if (now < entry.deadline()) {
      return State.FRESH;
    }
    return hasEvents ? State.DUE : State.STALE;
  }
}
