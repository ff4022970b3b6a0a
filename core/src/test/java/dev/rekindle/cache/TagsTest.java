package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.spinUntil;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Flux;

class TagsTest extends OnOneServer {

  /** Each word of a value is one of its tags. */
  private static CacheBuilder<String, String> byWord(CacheBuilder<String, String> options) {
    return options.tags((key, value) ->
        Arrays.stream(value.split(" ", -1)).filter(word -> !word.isEmpty()).toList());
  }

  @Behaviour
  void invalidateTagRemovesExactlyTheEntriesThatCarryIt() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    SharedCache neighbour = fleet.cache(TagsTest::byWord);
    await(
        cache
            .here()
            .putAll(Map.of("put", "red", "both", "blue red", "longer", "reddish", "none", "")));
    await(cache.here().get("loaded", loading("red")));
    await(cache.here().putIfAbsent("added", "red red"));
    await(neighbour.here().put("k", "red"));

    await(cache.there().invalidateTag("red"));

    assertThat(
            await(
                cache
                    .here()
                    .getAll(
                        List.of("put", "both", "longer", "none", "loaded", "added"),
                        loading(Map.of()))))
        .containsOnlyKeys("longer", "none");
    assertThat(await(neighbour.here().get("k"))).isEqualTo("red");
  }

  @Behaviour
  void tagsAndKeysOfAnyTextStayApart() {
    SharedCache cache = fleet.cache(options -> options.tags((key, value) -> List.of(key)));
    await(cache.here().putAll(valuesOf(KeysTest.ODD)));
    Set<String> left = new HashSet<>(KeysTest.ODD);

    for (String tag : KeysTest.ODD) {
      await(cache.there().invalidateTag(tag));
      left.remove(tag);
      assertThat(await(cache.here().getAll(KeysTest.ODD, loading(Map.of()))).keySet())
          .isEqualTo(left);
    }
  }

  @Behaviour
  void aRewrittenEntryCarriesOnlyItsNewTags() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    await(cache.here().put("k", "red").then(cache.here().put("k", "blue")));

    await(cache.there().invalidateTag("red"));
    assertThat(await(cache.here().get("k"))).isEqualTo("blue");

    await(cache.there().invalidateTag("blue"));
    assertThat(await(cache.here().get("k"))).isNull();
  }

  @Behaviour
  void aLoadInFlightIsVoidedOnlyIfItsValueCarriesTheTag() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();
    CompletableFuture<Map<String, String>> all = cache.here().getAll(keys(2), bulk).toFuture();
    bulk.call(1);

    await(cache.there().invalidateTag("red"));
    bulk.call(1).complete(Map.of("k0", "red", "k1", "blue"));
    await(all);

    assertThat(await(cache.there().get("k0"))).isNull();
    assertThat(await(cache.there().get("k1"))).isEqualTo("blue");
  }

  @Behaviour
  void aLoadThatOutlastsManyLeasePeriodsIsStillVoided() {
    SharedCache cache = fleet.cache(options -> byWord(options).leaseTime(Duration.ofMillis(200)));
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> caller = cache.here().get("k", loader).toFuture();
    loader.call(1);

    await(cache.there().invalidateTag("red"));
    cache.redis().awaitTime(cache.redis().now().plusSeconds(1));
    await(cache.there().put("other", "blue"));
    loader.call(1).complete("red");
    await(caller);

    assertThat(await(cache.there().get("k"))).isNull();
  }

  @Behaviour
  void aLoadThatStartsRightAfterTheInvalidationIsStored() {
    SharedCache cache = fleet.cache(TagsTest::byWord);

    for (int i = 0; i < 50; i++) {
      await(cache.here().invalidateTag("red").then(cache.here().get("k", loading("red"))));
      assertThat(await(cache.there().get("k"))).isEqualTo("red");
    }
  }

  @Behaviour
  void aLargeTagIsInvalidatedInBoundedStepsEvenIfTheCallerCancels() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache(options -> options.tags((key, value) -> List.of("all")));
      await(cache.here().putAll(valuesOf(keys(10_000))));
      own.server().commands().configResetstat();

      cache.there().invalidateTag("all").subscribe().dispose();

      eventually(() -> assertThat(cache.redis().keys()).noneMatch(key -> key.contains(":k")));
      assertThat(await(cache.here().getAll(keys(10_000), loading(Map.of()))).size()).isZero();
      assertThat(own.calls("eval", "evalsha")).isGreaterThanOrEqualTo(10);
    }
  }

  @Behaviour
  void anIndexEvictedAfterTheInvalidationStillVoidsTheLoadInFlight() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> caller = cache.here().get("k", loader).toFuture();
    loader.call(1);

    await(cache.there().invalidateTag("red"));
    fleet.server().commands().del(cache.here().name() + "#tags");
    loader.call(1).complete("red");
    await(caller);

    assertThat(await(cache.there().get("k"))).isNull();
  }

  @Behaviour
  void theIndexLastsAsLongAsItsLongestLivedEntry() {
    SharedCache cache = fleet.cache(options -> byWord(options).noJitter());
    String index = cache.here().name() + "#tags";
    await(
        cache
            .here()
            .put("long", "red")
            .then(cache.here().put("short", "red", Duration.ofMinutes(1))));
    assertThat(Duration.ofMillis(fleet.server().commands().pttl(index)))
        .isBetween(TTL.minusMinutes(1), TTL.plusMinutes(5));

    await(cache.here().expire("short", Duration.ofDays(2)));
    assertThat(Duration.ofMillis(fleet.server().commands().pttl(index)))
        .isGreaterThan(Duration.ofHours(47));

    await(cache.there().invalidateTag("red"));
    assertThat(await(cache.here().get("short"))).isNull();
  }

  @Behaviour
  void theIndexDisappearsWithItsEntries() {
    SharedCache cache =
        fleet.cache(options ->
            byWord(options)
                .ttl(Duration.ofMillis(200))
                .leaseTime(Duration.ofMillis(500))
                .loadTimeout(Duration.ofSeconds(1)));

    await(cache.here().putAll(valuesOf(keys(20))));

    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
  }

  @Behaviour
  void aBusyIndexShedsTheRecordsOfExpiredAndRemovedEntries() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    await(cache.here().put("lasting", "red"));
    await(
        Flux.fromIterable(keys(300))
            .flatMap(key -> cache.here().put(key, key, Duration.ofMillis(50)))
            .then());
    await(
        Flux.fromIterable(keys(300))
            .flatMap(key ->
                cache
                    .here()
                    .put("removed " + key, key)
                    .then(cache.here().invalidate("removed " + key)))
            .then());

    eventually(() -> {
      await(cache.here().put("lasting", "red"));
      assertThat(fleet.server().commands().zcard(cache.here().name() + "#tags")).isLessThan(20);
    });
  }

  @Behaviour
  void anEvictedIndexNeverLetsATaggedEntrySurviveItsInvalidation() {
    try (Fleet own =
        Fleet.onOwnServer("--maxmemory-policy", "volatile-ttl", "--maxmemory-samples", "50")) {
      SharedCache cache = own.cache(TagsTest::byWord);
      for (int round = 0; round < 6; round++) {
        boolean indexRebuiltByAnotherWrite = round % 3 > 0;
        await(cache.here().put("k", "red"));
        evict(own.server(), cache.here().name() + (round < 3 ? "#tags" : "#tagged"));
        assertThat(await(cache.here().get("k"))).isEqualTo("red");
        if (indexRebuiltByAnotherWrite) {
          await(cache.here().put("other", "red"));
        }

        await(cache.there().invalidateTag("red"));

        assertThat(await(cache.here().get("k"))).isNull();
        assertThat(await(cache.here().get("other"))).isNull();
        cache.redis().awaitReclaimed();
      }
    }
  }

  @Behaviour
  void anIndexEvictedBetweenPagesLetsNoEntrySurvive() {
    AtomicBoolean erasing = new AtomicBoolean();
    AtomicBoolean evicted = new AtomicBoolean();
    AtomicBoolean armed = new AtomicBoolean();
    NettyCustomizer pausingAtTheFirstErasure =
        new NettyCustomizer() {
          @Override
          public void afterChannelInitialized(Channel channel) {
            channel
                .pipeline()
                .addFirst(
                    new ChannelOutboundHandlerAdapter() {
                      @Override
                      public void write(
                          ChannelHandlerContext context, Object bytes, ChannelPromise done) {
                        if (armed.get()
                            && ((ByteBuf) bytes)
                                .toString(US_ASCII)
                                .contains("\r\nZRANGEBYLEX\r\n")) {
                          erasing.set(true);
                          spinUntil(evicted::get);
                        }
                        var _ = context.write(bytes, done);
                      }
                    });
          }
        };
    ClientResources resources =
        ClientResources.builder().nettyCustomizer(pausingAtTheFirstErasure).build();
    try (Fleet own =
            Fleet.onOwnServer("--maxmemory-policy", "volatile-ttl", "--maxmemory-samples", "64");
        Rekindle pausing =
            Fleet.connect(Fleet.patient(own.server().uri()).clientResources(resources))) {
      ReactiveCache<String, String> cache =
          Fleet.strings(pausing, "c").ttl(TTL).tags((key, value) -> List.of("all")).build();
      await(
          cache
              .putAll(valuesOf(keys(3_000)))
              .then(cache.invalidateTag("marks the index as complete")));
      own.keyspace(cache).awaitReclaimed();
      armed.set(true);
      CompletableFuture<Void> invalidation = cache.invalidateTag("all").toFuture();
      eventually(() -> assertThat(erasing).isTrue());

      // Redis samples what to evict, so it gets no other choice.
      own.server()
          .commands()
          .eval(
              "for _, key in ipairs(redis.call('KEYS', 'c:*')) do redis.call('PERSIST', key) end",
              ScriptOutputType.VALUE);
      own.server().commands().persist("c#changes");
      evict(own.server(), "c#tags");
      evicted.set(true);

      await(invalidation);
      assertThat(await(cache.getAll(keys(3_000), loading(Map.of())))).isEmpty();
      own.keyspace(cache).awaitReclaimed();
      eventually(() -> assertThat(own.server().commands().keys("c:*")).isEmpty());
    } finally {
      var _ = resources.shutdown();
    }
  }

  @Behaviour
  void anEvictionCountsAfterTheServerHasStoppedEvicting() {
    try (Fleet own =
        Fleet.onOwnServer("--maxmemory-policy", "volatile-ttl", "--maxmemory-samples", "50")) {
      SharedCache cache = own.cache(TagsTest::byWord);
      await(cache.here().put("k", "red"));
      evict(own.server(), cache.here().name() + "#tags");
      own.server().commands().configSet("maxmemory-policy", "noeviction");

      try (Rekindle later = Fleet.connect(Fleet.patient(own.server().uri()))) {
        await(
            byWord(Fleet.strings(later, cache.here().name()))
                .ttl(TTL)
                .build()
                .invalidateTag("red"));
      }

      assertThat(await(cache.here().get("k"))).isNull();
    }
  }

  @Behaviour
  void anEmptyCacheIsNotScannedAgainAfterEachEvictionOfOtherKeys() {
    try (Fleet own =
        Fleet.onOwnServer("--maxmemory-policy", "volatile-ttl", "--maxmemory-samples", "50")) {
      SharedCache cache = own.cache(TagsTest::byWord);
      await(cache.here().invalidateTag("red"));
      cache.redis().awaitReclaimed();
      own.server().commands().set("other", "v");
      evict(own.server(), "other");
      long scans = own.calls("scan");

      await(cache.here().invalidateTag("red"));

      assertThat(own.calls("scan")).isEqualTo(scans).isPositive();
    }
  }

  @Behaviour
  void aFullRedisStillInvalidatesLargeTags() {
    try (Fleet own = Fleet.onOwnServer()) {
      List<SharedCache> caches =
          List.of(
              own.cache(TagsTest::byWord),
              own.build(options -> byWord(options).ttl(TTL).reliableExpiry().build()));
      caches.forEach(cache -> await(cache.here().putAll(valuesOf(keys(1_500)))));
      own.server().commands().configSet("maxmemory", "1");

      for (SharedCache cache : caches) {
        await(cache.there().invalidateTag("value"));
        eventually(() -> assertThat(cache.redis().keys()).noneMatch(key -> key.contains(":k")));
      }
    }
  }

  @Behaviour
  void anEntryWrittenAgainAfterItsInvalidationHasExactlyItsNewTags() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    await(cache.here().putAll(Map.of("same", "red blue", "other", "red blue")));
    await(cache.there().invalidateTag("red"));
    await(cache.here().putAll(Map.of("same", "red blue", "other", "green")));

    await(cache.there().invalidateTag("red").then(cache.there().invalidateTag("blue")));

    assertThat(await(cache.here().get("same"))).isNull();
    assertThat(await(cache.here().get("other"))).isEqualTo("green");
  }

  @Behaviour
  void anEntryKeepsItsTagsPastTheDeadlineOfItsFirstWrite() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    await(cache.here().put("k", "red", Duration.ofMillis(200)).then(cache.here().put("k", "red")));
    cache.redis().awaitTime(cache.redis().now().plusMillis(200));
    await(cache.here().put("prunes", "blue"));

    await(cache.there().invalidateTag("red"));

    assertThat(await(cache.here().get("k"))).isNull();
  }

  @Behaviour
  void writesOfBriefEntriesDoNotProlongTheIndex() {
    SharedCache cache = fleet.cache(TagsTest::byWord);
    await(cache.here().put("lasting", "red"));
    Instant end = cache.redis().deadline("lasting");

    await(cache.here().put("brief", "red", Duration.ofMinutes(1)).repeat(3_000).then());

    for (String key : List.of("#tags", "#tagged")) {
      assertThat(
              cache
                  .redis()
                  .now()
                  .plusMillis(fleet.server().commands().pttl(cache.here().name() + key)))
          .isBefore(end.plusSeconds(1));
    }
  }

  @Behaviour
  void invalidatingEverlastingEntriesLeavesNothingBehind() {
    SharedCache cache = fleet.build(options -> byWord(options).neverExpire().build());
    await(cache.here().putAll(valuesOf(keys(150))));

    await(cache.there().invalidateTag("value"));

    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
  }

  /** Makes Redis evict one key, and after it ballast that ends the shortage. */
  private static void evict(RedisServer server, String key) {
    RedisCommands<String, String> redis = server.commands();
    long limit = Long.parseLong(server.info("used_memory")) + (8 << 20);
    redis.expire(key, 100);
    // Redis's sample can miss the key, and then the ballast goes alone.
    for (int tries = 0; tries < 100 && redis.exists(key) == 1; tries++) {
      redis.setrange("ballast", 16 << 20, "x");
      redis.expire("ballast", 200);
      redis.configSet("maxmemory", Long.toString(limit));
      eventually(() -> assertThat(redis.exists("ballast")).isZero());
      redis.configSet("maxmemory", "0");
    }
    assertThat(redis.exists(key)).isZero();
  }

  @Behaviour
  void theIndexDoesNotOutliveEverlastingEntriesThatRedisLost() {
    SharedCache cache = fleet.build(options -> byWord(options).neverExpire().build());
    await(cache.here().putAll(valuesOf(keys(50))).then(cache.here().put("lasting", "red")));
    keys(50).forEach(cache.redis()::delete);

    await(cache.here().reindex().then());
    assertThat(fleet.server().commands().zcard(cache.here().name() + "#tags")).isLessThan(10);

    cache.redis().delete("lasting");
    await(cache.here().clear());
    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
  }
}
