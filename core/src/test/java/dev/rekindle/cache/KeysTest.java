package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.connect;
import static dev.rekindle.contract.Fleet.patient;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.rekindle.Codec;
import dev.rekindle.KeyCodec;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.RedisCluster;
import java.time.DayOfWeek;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

class KeysTest extends OnOneServer {
  /** Texts that a pattern, a script, the protocol or an encoder could confuse. */
  static final List<String> ODD =
      List.of(
          "",
          " ",
          "a",
          "A",
          "a ",
          "a:b",
          "a:",
          ":",
          "#tags",
          "#pending",
          "{a}",
          "{",
          "}",
          "{}",
          "*",
          "?",
          "[a]",
          "\\",
          "%s%d",
          "a\r\nb",
          "\0",
          "a\0",
          "a\0b",
          "\"]]--'",
          "é",
          "e\u0301",
          "日本語",
          "😀",
          "\uD83D",
          "\uDE00",
          "\uFFFD",
          "\uFFFF",
          "1",
          "01",
          "1e0",
          "-",
          "+",
          "(a",
          "null");

  private record Pair(String left, String right) {}

  private record Page(UUID tenant, DayOfWeek day, int number) {}

  @Behaviour
  void keysOfAnyTextAreDistinctAndClearFindsThemOnOneServerAndOnCluster() {
    try (Fleet cluster = Fleet.on(RedisCluster.shared())) {
      for (SharedCache cache : List.of(fleet.cache(), cluster.cache())) {
        assertThat(await(cache.here().getAll(ODD, Loaders::loadAll))).isEqualTo(valuesOf(ODD));
        assertThat(await(cache.there().getAll(ODD, unexpected()))).isEqualTo(valuesOf(ODD));
        assertThat(cache.redis().keys()).hasSameSizeAs(ODD);

        await(cache.there().clear());

        eventually(() -> assertThat(cache.redis().keys()).isEmpty());
      }
    }
  }

  @Behaviour
  void keysAreReadableInRedis() {
    UUID id = UUID.fromString("00000000-0000-4000-8000-00000000002a");

    assertThat(textOf(Long.class, -42L)).isEqualTo("-42");
    assertThat(textOf(String.class, "a b")).isEqualTo("a b");
    assertThat(textOf(UUID.class, id)).isEqualTo(id.toString());
    assertThat(textOf(DayOfWeek.class, DayOfWeek.MONDAY)).isEqualTo("MONDAY");
    assertThat(textOf(Page.class, new Page(id, DayOfWeek.FRIDAY, 7))).isEqualTo(id + ":FRIDAY:7");
  }

  private <K> String textOf(Class<K> type, K key) {
    ReactiveCache<K, String> cache =
        fleet.here().cache(uniqueName(), type, String.class).ttl(TTL).build();
    await(cache.put(key, "v"));
    return fleet.keyspace(cache).keys().get(0).substring(cache.name().length() + 1);
  }

  @Behaviour
  void recordKeysNeverRunTogether() {
    ReactiveCache<Pair, Integer> cache =
        fleet.here().cache(uniqueName(), Pair.class, Integer.class).ttl(TTL).build();
    List<String> parts = Arrays.asList(null, "", ":", "\\", "\\:", "\\0", "a", "a:", ":a", "null");
    Map<Pair, Integer> entries = new HashMap<>();
    parts.forEach(
        left -> parts.forEach(right -> entries.put(new Pair(left, right), entries.size())));

    await(cache.putAll(entries));

    assertThat(await(cache.getAll(entries.keySet(), unexpected()))).isEqualTo(entries);
  }

  @Behaviour
  void aKeyCodecAdmitsAnyKeyType() {
    KeyCodec<Locale> tags =
        new KeyCodec<>() {
          @Override
          public String encode(Locale key) {
            return key.toLanguageTag();
          }

          @Override
          public Locale decode(String text) {
            return Locale.forLanguageTag(text);
          }
        };
    ReactiveCache<Locale, String> cache =
        fleet.here().cache(uniqueName(), tags, Codec.of(String.class)).ttl(TTL).build();

    await(cache.put(Locale.UK, "colour"));

    assertThat(fleet.keyspace(cache).payload("en-GB")).isEqualTo("colour");
  }

  @Behaviour
  void clearLeavesSimilarlyNamedCachesPrefixesAndForeignKeysAlone() {
    String name = uniqueName();
    try (Rekindle prefixed = connect(patient(fleet.server().uri()).keyPrefix("app/"))) {
      List<ReactiveCache<String, String>> others =
          List.of(
              strings(fleet.here(), name + ".v2").ttl(TTL).build(),
              strings(fleet.here(), "x" + name).ttl(TTL).build(),
              strings(prefixed, name).ttl(TTL).build());
      others.forEach(other -> await(other.put("k", "kept")));
      fleet.server().commands().set(name, "kept");
      ReactiveCache<String, String> cache = strings(fleet.here(), name).ttl(TTL).build();

      await(cache.put("k", "v").then(cache.clear()));

      assertThat(await(cache.get("k"))).isNull();
      others.forEach(other -> assertThat(await(other.get("k"))).isEqualTo("kept"));
      assertThat(fleet.server().commands().exists(name, "app/" + name + ":k")).isEqualTo(2);
    }
  }

  @Behaviour
  void namesOfAnyTextShareNoKeyAndClearOnlyThemselvesOnOneServerAndOnCluster() {
    try (Fleet cluster = Fleet.on(RedisCluster.shared())) {
      for (Rekindle rekindle : List.of(fleet.here(), cluster.here())) {
        String stem = uniqueName();
        List<ReactiveCache<String, String>> caches =
            Stream.of("", ":a", "%3Aa", ":", "#tags", "*", "?", "{a}", "/a", "é", "\uD83D", "\n")
                .map(odd -> strings(rekindle, stem + odd).ttl(TTL).build())
                .toList();
        caches.forEach(cache -> await(cache.putAll(Map.of("k", cache.name(), "a:k", "other"))));

        for (ReactiveCache<String, String> cache : caches) {
          assertThat(await(cache.get("k"))).isEqualTo(cache.name());
          await(cache.clear());
          assertThat(await(cache.get("k"))).isNull();
        }
      }
    }
  }

  @Behaviour
  void aNamespaceMovesCopiesButNotExpiringDataAndPushesReachBoth() {
    String prefix = uniqueName() + "/";
    String uri = fleet.server().uri();
    try (Rekindle one = connect(patient(uri).keyPrefix(prefix).namespace("{eu} 1"));
        Rekindle two = connect(patient(uri).keyPrefix(prefix).namespace("{eu} 1"))) {
      ReactiveCache<String, String> near = strings(one, "a:b").ttl(TTL).nearCache(9).build();
      ReactiveCache<String, String> far = strings(two, "a:b").ttl(TTL).build();
      var orders = strings(one, "orders").ttl(TTL).reliableExpiry().build();
      await(far.put("k", "old").then(orders.put("k", "v")));
      assertThat(
              fleet
                  .server()
                  .commands()
                  .exists(prefix + "%7Beu%7D%201/a%3Ab:k", prefix + "orders~:k"))
          .isEqualTo(2);
      eventually(() -> {
        assertThat(await(near.get("k"))).isEqualTo("old");
        assertThat(near.stats().nearHits()).isPositive();
      });

      await(far.put("k", "new"));

      eventually(() -> assertThat(await(near.get("k"))).isEqualTo("new"));
      var expired = orders.expirations().next().toFuture();
      await(orders.put("k", "due", Duration.ofMillis(1)));
      assertThat(expired.join().value()).isEqualTo("due");
    }
  }

  @Behaviour
  void aNamespaceInsideAnExpiringCacheIsRefused() {
    try (Rekindle rekindle = connect(patient(fleet.server().uri()).namespace("shop:"))) {
      assertThatIllegalStateException()
          .isThrownBy(strings(rekindle, "shop").ttl(TTL).reliableExpiry()::build)
          .withMessageContaining("namespace");
    }
  }

  private sealed interface Owner {}

  private record User(long id) implements Owner {}

  private record Team(long id, Set<String> roles) implements Owner {}

  @Behaviour
  void sealedKeysReachTheNearCacheAndExpiryEvents() {
    Owner team = new Team(7, Set.of("b", "a"));
    var near =
        fleet.here().cache(uniqueName(), Owner.class, String.class).ttl(TTL).nearCache(9).build();
    var due =
        fleet
            .here()
            .cache(uniqueName(), Owner.class, String.class)
            .ttl(TTL)
            .reliableExpiry()
            .build();

    await(near.putAll(Map.of(team, "team", new User(7), "user")));
    await(due.put(team, "v", Duration.ofMillis(1)));

    eventually(() -> {
      assertThat(await(near.get(team))).isEqualTo("team");
      assertThat(near.stats().nearHits()).isPositive();
    });
    assertThat(await(near.get(new User(7)))).isEqualTo("user");
    assertThat(await(due.expirations().next()).key()).isEqualTo(team);
  }

  @Behaviour
  void aPrefixNeverMakesTwoCachesShareAKey() {
    String name = uniqueName();
    try (Rekindle prefixed = connect(patient(fleet.server().uri()).keyPrefix(name + "/"))) {
      await(strings(prefixed, "inner").ttl(TTL).build().put("k", "v"));

      assertThat(await(strings(fleet.here(), name).ttl(TTL).build().get("inner:k"))).isNull();
    }
  }
}
