package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.RekindleException;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.SharedCache;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/** A cache never changes or deletes a key that it did not write. */
class OwnKeysTest extends OnOneServer {
  private List<SharedCache> caches() {
    return List.of(
        fleet.cache(),
        fleet.cache(options ->
            options.nearCache(10).tags((key, value) -> List.of("t")).tiers(ExpiryTiers.indexed())));
  }

  @Behaviour
  void foreignDataOfAnyTypeIsAMissThatNothingChanges() {
    byte[] likeAHeader = new byte[40];
    Arrays.fill(likeAHeader, (byte) 0xFA);
    RedisCommands<String, String> redis = fleet.server().commands();
    List<Consumer<String>> intruders =
        List.of(
            key -> redis.set(key, ""),
            key -> redis.set(key, "written by another tool, and longer than a header"),
            key -> fleet.server().binary().set(key.getBytes(UTF_8), likeAHeader),
            key -> fleet.server().binary().set(key.getBytes(UTF_8), Arrays.copyOf(likeAHeader, 9)),
            key -> redis.hset(key, "field", "v"),
            key -> redis.sadd(key, "v"));

    for (Consumer<String> intruder : intruders) {
      for (SharedCache cache : caches()) {
        String key = cache.here().name() + ":k";
        intruder.accept(key);
        byte[] before = redis.dump(key);

        tryEverything(cache, "k");

        assertThat(redis.dump(key)).isEqualTo(before);
        assertThat(redis.pttl(key)).isEqualTo(-1);
      }
    }
  }

  @Behaviour
  void theCachesOfAnApplicationWithALongerPrefixAreLeftAlone() {
    for (SharedCache cache : caches()) {
      try (Rekindle other =
          Fleet.connect(Fleet.patient(fleet.server().uri()).keyPrefix(cache.here().name() + ":"))) {
        var copies = Fleet.strings(other, "users").ttl(TTL).build();
        var data = Fleet.strings(other, "orders").ttl(TTL).reliableExpiry().build();
        await(copies.put("1", "theirs").then(data.put("1", "theirs")));

        tryEverything(cache, "users:1");
        tryEverything(cache, "orders~:1");

        assertThat(await(copies.get("1"))).isEqualTo("theirs");
        assertThat(await(data.get("1"))).isEqualTo("theirs");
      }
    }
  }

  @Behaviour
  void foreignDataUnderTheNameOfTheStateIsKept() {
    for (String foreign : List.of("on", "Some text that is longer than the state of a partition")) {
      SharedCache cache = fleet.cache();
      String key = cache.here().name() + "#state";
      fleet.server().commands().set(key, foreign);

      assertThat(await(cache.here().get("k", loading("v")))).isEqualTo("v");
      for (Mono<?> write : List.of(cache.here().put("k", "v"), cache.there().clear())) {
        assertThat(failureOf(write)).hasMessageContainingAll(key, "did not write");
      }
      assertThat(fleet.server().commands().get(key)).isEqualTo(foreign);
    }
  }

  @Behaviour
  void foreignDataUnderTheNameOfAnIndexIsKept() {
    RedisCommands<String, String> redis = fleet.server().commands();
    List<Consumer<String>> intruders =
        List.of(
            key -> redis.set(key, "text"),
            key -> redis.hset(key, "n", "a field that is longer than a record"),
            key -> redis.zadd(key, 0, "everyone"));

    for (String name : List.of("#changes", "#tags", "#tagged", "#due:max")) {
      for (Consumer<String> intruder : intruders) {
        SharedCache cache = caches().getLast();
        String key = cache.here().name() + name;
        intruder.accept(key);
        byte[] before = redis.dump(key);

        assertThat(await(cache.here().get("k", loading("v")))).isEqualTo("v");
        assertThat(failureOf(cache.there().put("k", "v")))
            .hasMessageContainingAll(key, "did not write");

        assertThat(redis.dump(key)).isEqualTo(before);
        cache.here().release();
        cache.there().release();
      }
    }
  }

  @Behaviour
  void anExpiringCacheThatLooksForOlderDataLeavesForeignKeysAlone() {
    RedisCommands<String, String> redis = fleet.server().commands();
    String name = "own-" + UUID.randomUUID();
    List<String> keys =
        Stream.of("#tags", "#tagged", "#groups", "#overdue").map(name::concat).toList();
    keys.forEach(key -> redis.zadd(key, 1, "theirs"));

    try (Rekindle instance = Fleet.connect(Fleet.patient(fleet.server().uri()))) {
      await(Fleet.strings(instance, name).ttl(TTL).reliableExpiry().build().expiryStats());
    }

    assertThat(keys).allMatch(key -> redis.zcard(key) == 1);
  }

  private static void tryEverything(SharedCache cache, String key) {
    ReactiveCache<String, String> here = cache.here();
    assertThat(await(here.get(key))).isNull();
    assertThat(await(here.remainingTtl(key))).isNull();
    assertThat(await(here.expire(key, TTL))).isFalse();
    assertThat(await(here.get(key, loading("v")))).isEqualTo("v");
    assertThat(await(here.remove(key))).isNull();
    await(here.invalidate(key));
    for (Mono<?> write :
        List.of(here.putIfAbsent(key, "v"), here.putAll(Map.of("own", "v", key, "v")))) {
      assertThat(failureOf(write))
          .isExactlyInstanceOf(RekindleException.class)
          .hasMessageContaining("did not write");
    }
    assertThat(await(cache.there().get("own"))).isEqualTo("v");
    await(here.reindex().then(here.clear()));
    cache.redis().awaitReclaimed();
    assertThat(cache.redis().keys()).doesNotContain(here.name() + ":own");
  }
}
