package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.SharedCache;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import reactor.core.publisher.Flux;

/** Invalidation through a partition's state, with the memory reclaimed afterwards. */
class VersionsTest extends OnOneServer {
  private static CacheBuilder<String, String> byValue(CacheBuilder<String, String> options) {
    return options.tags((key, value) -> List.of(value));
  }

  private static Map<String, String> all(int count, String value) {
    return keys(count).stream().collect(Collectors.toMap(key -> key, _ -> value));
  }

  private static Map<String, String> read(ReactiveCache<String, String> cache, int count) {
    return await(
        Flux.fromIterable(keys(count))
            .flatMap(key -> cache.get(key).map(value -> Map.entry(key, value)))
            .collectMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Connects as a user who cannot reclaim anything. */
  private Rekindle unableToList() {
    String user = Fleet.uniqueName();
    fleet.server().call("ACL", "SETUSER", user, "on", ">p", "~*", "+@all", "-scan");
    return Fleet.connect(Fleet.patient(fleet.server().uri().replace("//", "//" + user + ":p@")));
  }

  @Behaviour
  void aClearIsWholeBeforeAnythingIsDeletedAndAnotherInstanceFinishesIt() {
    SharedCache cache = fleet.build(options -> options.neverExpire().nearCache(10).build());
    await(cache.here().putAll(all(500, "old")));
    cache.awaitNearHit("k0");

    try (Rekindle limited = unableToList()) {
      await(Fleet.strings(limited, cache.here().name()).ttl(TTL).build().clear());
    }

    eventually(() -> assertThat(read(cache.here(), 500)).isEmpty());
    assertThat(cache.redis().keys()).hasSize(500);
    assertThat(await(cache.there().putIfAbsent("k1", "new"))).isTrue();
    assertThat(await(cache.there().remove("k2"))).isNull();
    assertThat(await(cache.there().expire("k3", TTL))).isFalse();
    int changedAt = 29;
    fleet
        .server()
        .binary()
        .setrange((cache.here().name() + "#state").getBytes(UTF_8), changedAt, new byte[6]);
    eventually(() -> {
      await(cache.there().get("k4"));
      assertThat(cache.redis().keys()).containsExactly(cache.here().name() + ":k1");
    });
  }

  @Behaviour
  void aStateThatIsLostRevivesNothing() {
    SharedCache cache = fleet.cache();
    await(cache.here().put("k0", "old"));
    try (Rekindle limited = unableToList()) {
      await(Fleet.strings(limited, cache.here().name()).ttl(TTL).build().clear());
    }

    fleet.server().commands().del(cache.here().name() + "#state");

    assertThat(await(cache.here().get("k0"))).isNull();
    await(cache.here().put("k1", "new"));
    assertThat(read(cache.there(), 2)).containsOnlyKeys("k1");
  }

  @Behaviour
  void anExpiringCacheLosesNothingWithItsState() {
    SharedCache cache = fleet.build(options -> options.ttl(TTL).reliableExpiry().build());
    await(cache.here().put("k0", "data"));

    fleet.server().commands().del(cache.here().name() + "~#state");

    await(cache.here().put("k1", "data"));
    assertThat(read(cache.there(), 2)).hasSize(2);
    await(cache.here().clear());
    assertThat(read(cache.there(), 2)).isEmpty();
  }

  @Behaviour
  void anEntryOwesItsEventOnlyIfItWasDueBeforeAClearThatIsNotYetReclaimed() {
    SharedCache cache = fleet.build(options -> options.ttl(TTL).reliableExpiry().build());
    var expiring = (ExpiringCache<String, String>) cache.here();
    await(expiring.expiryStats());
    try (Rekindle limited = unableToList()) {
      var clearing = Fleet.strings(limited, expiring.name()).ttl(TTL).reliableExpiry().build();
      await(expiring.put("due", "v", Instant.EPOCH).then(expiring.put("live", "v")));
      await(clearing.clear());
    }
    await(expiring.put("later", "v", Duration.ofMillis(50)));
    cache.redis().awaitTime(cache.redis().now().plusMillis(2));
    Instant afterTheClear = cache.redis().now();
    cache.redis().age("live", Duration.between(afterTheClear, cache.redis().deadline("live")));
    fleet.server().commands().zadd(expiring.name() + "~#due:60000", 0, "live");

    assertThat(await(expiring.expirations().take(2).map(Expiration::key).collectList()))
        .containsExactlyInAnyOrder("due", "later");
    assertThat(await(expiring.expiryStats()).pending()).isEqualTo(2);
  }

  @Behaviour
  void aTagWhoseIndexIsLostTakesOnlyItsOwnEntries() {
    try (Fleet own = Fleet.onOwnServer("--maxmemory-policy", "allkeys-lru")) {
      SharedCache cache = own.cache(VersionsTest::byValue);
      await(cache.here().putAll(all(300, "hot")).then(cache.here().put("k0", "small")));
      own.server().commands().del(cache.here().name() + "#tags");

      await(cache.there().invalidateTag("small"));

      assertThat(read(cache.here(), 300)).hasSize(299).doesNotContainKey("k0");
      cache.redis().awaitReclaimed();
      assertThat(read(cache.here(), 300)).hasSize(299);
      await(cache.there().invalidateTag("hot"));
      assertThat(read(cache.here(), 300)).isEmpty();
    }
  }

  @Behaviour
  void moreLargeTagsThanTheLogHoldsAreAllInvalidated() {
    List<String> tags = keys(12).stream().map(key -> key.repeat(100)).toList();
    SharedCache cache = fleet.cache(options -> options.tags((key, value) -> List.of(value)));
    await(
        Flux.range(0, 12 * 110)
            .flatMap(i -> cache.here().put("k" + i, tags.get(i / 110)))
            .then(cache.here().put("kept", "other")));

    await(Flux.fromIterable(tags).flatMap(cache.there()::invalidateTag).then());

    assertThat(read(cache.here(), 12 * 110)).isEmpty();
    assertThat(await(cache.here().get("kept"))).isEqualTo("other");
  }

  @Behaviour
  void largeValuesAreReclaimedAFewAtATime() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache();
      await(cache.here().putAll(all(20, "x".repeat(600_000))));
      own.server().commands().configResetstat();

      await(cache.there().clear());

      cache.redis().awaitReclaimed();
      assertThat(cache.redis().keys()).isEmpty();
      assertThat(own.calls("eval", "evalsha")).isGreaterThan(10);
    }
  }

  @Behaviour
  void anEntryHasAHeaderOf32BytesAndAHitIsOneCommand() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache();
      await(cache.here().put("k", "12345678"));
      own.server().commands().configResetstat();

      assertThat(await(cache.there().get("k", unexpected()))).isEqualTo("12345678");

      assertThat(own.calls("mget", "get", "eval", "evalsha")).isOne();
      assertThat(own.server().commands().strlen(cache.here().name() + ":k")).isEqualTo(32 + 8);
    }
  }
}
