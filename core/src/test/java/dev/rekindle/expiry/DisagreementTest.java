package dev.rekindle.expiry;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryAdmin;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Instances that build one cache with different settings, as they do during a rolling deploy. */
class DisagreementTest extends ExpiryFixture {

  private CacheBuilder<String, String> inPartitions(int count) {
    return on(
        closeLater(
            Rekindle.builder()
                .uri(stored.redis().uri())
                .commandTimeout(PATIENCE)
                .connectTimeout(PATIENCE)
                .partitions(count)
                .connect()));
  }

  private static void assertEvents(ExpiryGroup<String, String> cache, List<String> keys) {
    assertThat(claim(cache, keys.size()))
        .allSatisfy(event -> assertThat(event.value()).isEqualTo(valueOf(event.key())))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys);
  }

  @Test
  void aTagInvalidatesWhatAnInstanceWithoutTagsWritesOrLoads() {
    ReactiveCache<String, String> without = ordinary().build();
    ReactiveCache<String, String> with = ordinary().tags((key, _) -> List.of(key)).build();

    for (int round = 0; round < 3; round++) {
      Sinks.One<String> source = Sinks.one();
      await(without.put("put", "old").then(with.put("other", "kept")));
      CompletableFuture<String> load = without.get("loading", _ -> source.asMono()).toFuture();
      eventually(() -> assertThat(source.currentSubscriberCount()).isOne());

      await(with.invalidateTag("put").then(with.invalidateTag("loading")));
      source.tryEmitValue("old").orThrow();
      await(Mono.fromFuture(load));

      for (ReactiveCache<String, String> cache : List.of(with, without)) {
        assertThat(await(cache.get("put"))).isNull();
        assertThat(await(cache.get("loading"))).isNull();
        assertThat(await(cache.get("other"))).isEqualTo("kept");
      }
    }
  }

  @Test
  void anExpiringCachesEntriesGetTheTagsThatTheyWereWrittenWithout() {
    ExpiringCache<String, String> without = expiring().build();
    ExpiringCache<String, String> with = expiring().tags((key, _) -> List.of(key)).build();

    for (int round = 0; round < 2; round++) {
      putUntil(without, keys(3), stored.now().plus(HOUR));
      await(with.invalidateTag("k2"));

      assertThat(await(without.get("k2"))).isNull();
      assertThat(await(with.get("k1"))).isEqualTo(valueOf("k1"));
    }
    stored.age(HOUR);
    assertEvents(with, keys(2));
  }

  @Test
  void turningReliableExpiryOnKeepsTheEntriesAndInstancesWithoutFollow() {
    ReactiveCache<String, String> before = ordinary().build();
    await(before.put("cleared", "v").then(before.clear()));
    putUntil(before, keys(200), stored.now().plus(HOUR));

    ExpiringCache<String, String> after = expiring().build();

    assertThat(await(after.get("k7"))).isEqualTo(valueOf("k7"));
    for (ReactiveCache<String, String> other :
        List.of(before, ordinary().tiers(ExpiryTiers.indexed()).build())) {
      assertThat(await(other.get("k0", Mono::just))).isEqualTo(valueOf("k0"));
      await(other.put("gone", "v").then(other.invalidate("gone")));
      await(other.put("k200", valueOf("k200")));
    }
    assertNoWork(after);
    stored.age(HOUR);
    assertEvents(after, keys(201));
    assertWork(after, 0, 201, 0);
  }

  @Test
  void anOrdinaryInstanceIsRefusedUnlessTheCacheWasAnOrdinaryOneUntilLately() {
    await(expiring().build().put("k", "v"));

    assertOrdinaryIsRefused();
  }

  @Test
  void aDayAfterReliableExpiryWasTurnedOnAnOrdinaryInstanceIsRefused() {
    await(ordinary().build().put("k", "v"));
    await(expiring().build().expiryStats());
    RedisCommands<String, String> redis = stored.redis().primaries().get(0).commands();
    Matcher until = Pattern.compile("(?<=ordinary=)\\d+").matcher(redis.get(name + "#layout"));
    redis.set(
        name + "#layout",
        until.replaceFirst(
            time -> Long.toString(Long.parseLong(time.group()) - 24 * HOUR.toMillis() - 1_000)));

    assertOrdinaryIsRefused();
  }

  private void assertOrdinaryIsRefused() {
    ReactiveCache<String, String> other = ordinary().build();
    assertThat(await(other.get("k", Mono::just))).isEqualTo("k");
    for (Mono<?> write : List.of(other.put("k", "v"), other.invalidate("k"), other.clear())) {
      assertThatThrownBy(() -> await(write))
          .hasMessageContaining("reliableExpiry is on in Redis, and off here");
    }
  }

  @Test
  void anOrdinaryInstanceDestroysNoDataToRepairAWriteOrToReplaceWhatItCannotRead() {
    RedisServer server = ownServer();
    server.call("ACL", "SETUSER", "old", "on", ">secret", "~*", "+@all");
    ReactiveCache<String, String> before =
        on(closeLater(connect(server.uri().replace("//", "//old:secret@")))).build();
    await(before.put("k", "v"));
    server.call("ACL", "SETUSER", "old", "-@scripting");
    assertThatThrownBy(() -> await(before.put("k", "refused"))).hasMessageContaining("ACL");
    assertThatThrownBy(() -> await(before.clear())).hasMessageContaining("ACL");
    ExpiringCache<String, String> after = expiring().schemaVersion(2).build();
    await(after.put("k", "data"));

    server.call("ACL", "SETUSER", "old", "+@all");

    eventually(() ->
        assertThat(await(before.put("own", "v").then(before.get("own")).onErrorComplete()))
            .isEqualTo("v"));
    assertThat(await(before.get("k", Mono::just))).isEqualTo("k");
    assertThat(await(after.get("k"))).isEqualTo("data");
  }

  @Test
  void morePartitionsTakeEntriesAndEventsAlongAndInstancesWithFewerFollow() {
    ExpiringCache<String, String> before =
        inPartitions(4).tags((key, _) -> List.of(key)).reliableExpiry().build();
    putDue(before, keys(201));
    claim(before, 20);
    await(before.put("live", "v").then(before.put("tagged", "v")));
    before.release();
    ExpiringCache<String, String> left = inPartitions(4).reliableExpiry().build();
    await(left.expiryStats());

    ExpiringCache<String, String> after =
        inPartitions(16).tags((key, _) -> List.of(key)).reliableExpiry().build();

    await(after.invalidateTag("tagged"));
    assertThat(await(after.get("live"))).isEqualTo("v");
    assertThat(await(after.get("tagged"))).isNull();
    assertEvents(after, keys(201));
    await(left.put("k", "from the left"));
    assertThat(await(after.get("k"))).isEqualTo("from the left");
    assertThat(await(expiring().build().remove("live"))).isEqualTo("v");
    assertThat(await(left.get("live"))).isNull();
  }

  @Test
  void morePartitionsTakeEveryGroupAlongWithItsEventsInEveryState() {
    ExpiringCache<String, String> before = inPartitions(4).reliableExpiry().build();
    await(before.admin().createGroup("billing").then(before.admin().createGroup("mail")));
    putDue(before, List.of("dead"));
    Disposable failing =
        before
            .group("mail")
            .onExpiry(_ -> Mono.error(new Error("why")), QUICK_RETRIES.withMaxAttempts(1));
    eventually(() -> assertWork(before.group("mail"), 0, 0, 1));
    failing.dispose();
    ack(claim(before.group("billing"), 1));
    putDue(before, keys(90));
    claim(before.group("mail"), 30);
    await(before.invalidateAll(keys(45)));

    ExpiringCache<String, String> after = inPartitions(16).reliableExpiry().build();

    assertEvents(after.group("billing"), keys(90));
    assertThat(await(after.group("mail").deadLetters().single()).message()).isEqualTo("why");
    assertWork(after.group("mail"), 60, 30, 1);
    assertThat(await(after.admin().groups().collectList())).containsExactly("billing", "mail");
    assertThat(stored.nativeTtls("*~4[:#]*")).isEmpty();
  }

  @Test
  void anOvertakenInstanceChangesTheGroupsWhereTheyAreNow() {
    ExpiryAdmin<String> left = inPartitions(4).reliableExpiry().build().admin();
    await(left.createGroup("billing"));
    ExpiringCache<String, String> after = inPartitions(16).reliableExpiry().build();
    await(after.expiryStats());

    await(left.createGroup("mail").then(left.retireGroup("billing")));

    assertThat(await(left.groups().collectList())).containsExactly("mail");
    assertThat(await(after.admin().groups().collectList())).containsExactly("mail");
  }

  @Test
  void anEventThatAnOvertakenInstanceRequeuesBehindTheMoverIsMovedToo() {
    ExpiringCache<String, String> before = expiring().build();
    putDue(before, List.of("order"));
    Disposable failing =
        before.onExpiry(_ -> Mono.error(new Error()), QUICK_RETRIES.withMaxAttempts(1));
    DeadLetter<String, String> dead =
        await(before.deadLetters().next().repeatWhenEmpty(looks -> looks));
    failing.dispose();
    CompletableFuture<Void> requeued = new CompletableFuture<>();
    ClientResources resources =
        interruptedAt(
            "ZSCAN.*~#dead",
            dead.requeue().then().doOnSuccess(_ -> requeued.complete(null)).cache());
    closeLater(() -> resources.shutdown().get());
    Rekindle mover =
        closeLater(
            Rekindle.builder()
                .uri(stored.redis().uri())
                .commandTimeout(PATIENCE)
                .connectTimeout(PATIENCE)
                .clientResources(resources)
                .partitions(4)
                .connect());

    ExpiringCache<String, String> after = expiringOn(mover).build();

    assertWork(after, 1, 0, 0);
    assertThat(requeued).isCompleted();
    assertEvents(after, List.of("order"));
  }

  /** Holds back a command that matches, and those behind it, until an action has completed. */
  private static ClientResources interruptedAt(String command, Mono<Void> action) {
    Pattern pattern = Pattern.compile(command, Pattern.DOTALL);
    class Gate extends ChannelOutboundHandlerAdapter {
      private boolean shut;

      @Override
      public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
        shut |= pattern.matcher(((ByteBuf) bytes).toString(ISO_8859_1)).find();
        var _ = context.write(bytes, promise);
      }

      @Override
      public void flush(ChannelHandlerContext context) {
        (shut ? action : Mono.empty()).subscribe(null, null, context::flush);
      }
    }
    return ClientResources.builder()
        .nettyCustomizer(
            new NettyCustomizer() {
              @Override
              public void afterChannelInitialized(Channel channel) {
                channel.pipeline().addFirst(new Gate());
              }
            })
        .build();
  }

  @Test
  void anOrdinaryCacheThatWasLeftWithFewerPartitionsServesNothingStale() {
    ReactiveCache<String, String> before = ordinary().build();
    await(before.put("k", "old"));

    ReactiveCache<String, String> after = inPartitions(4).build();
    await(after.put("k", "new"));

    assertThat(await(before.get("k"))).isEqualTo("new");
    await(before.invalidate("k"));
    assertThat(await(after.get("k"))).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aChangeOfPartitionsIsNoticedAlthoughTheDescriptorWasEvicted(boolean fewerFirst) {
    RedisServer server = ownServer("--maxmemory-policy", "allkeys-lru");
    ReactiveCache<String, String> fewer = inPartitions(2).build();
    ReactiveCache<String, String> more = inPartitions(16).build();
    List<ReactiveCache<String, String>> inOrder =
        fewerFirst ? List.of(fewer, more) : List.of(more, fewer);

    for (ReactiveCache<String, String> cache : inOrder) {
      server.commands().del(name + "#layout");
      putUntil(cache, keys(50), stored.now().plus(HOUR));
    }

    eventually(() -> {
      for (ReactiveCache<String, String> cache : inOrder) {
        assertThat(await(Flux.fromIterable(keys(50)).flatMap(cache::get).count())).isZero();
      }
    });
    await(fewer.put("k", "v"));
    assertThat(await(more.get("k"))).isEqualTo("v");
    server.commands().del(name + "#layout");
    fewer.release();
    eventually(() -> assertThat(server.commands().exists(name + "#layout")).isOne());
  }

  @Test
  void aTagVoidsTheLoadOfAnExpiringCacheWithoutTags() {
    ExpiringCache<String, String> without = expiring().build();
    Sinks.One<String> source = Sinks.one();
    CompletableFuture<String> load = without.get("k", _ -> source.asMono()).toFuture();
    eventually(() -> assertThat(source.currentSubscriberCount()).isOne());

    await(expiring().tags((key, _) -> List.of(key)).build().invalidateTag("k"));
    source.tryEmitValue("old").orThrow();

    await(Mono.fromFuture(load));
    assertThat(await(without.get("k"))).isNull();
  }

  @Test
  void aRunningConsumerGetsTheEventsThatAnotherTierTableFiled() {
    Inbox<Expiration<String, String>> events = new Inbox<>();
    ExpiringCache<String, String> consumer = expiring().build();
    await(consumer.expiryStats());
    consumer.expirations().subscribe(events::add);

    putDue(
        expiring().tiers(ExpiryTiers.of(List.of(), ExpiryTiers.Handling.INDEXED)).build(), keys(5));

    assertThat(events.next(5)).extracting(Expiration::key).hasSameElementsAs(keys(5));
  }

  @Test
  void releasesThatCannotDecodeEachOtherDoNotReplaceAnEntryInTurn() {
    ReactiveCache<String, String> older = ordinary().schemaVersion(1).build();
    ReactiveCache<String, String> newer = ordinary().schemaVersion(2).build();

    for (int i = 0; i < 10; i++) {
      assertThat(await(older.get("k", _ -> Mono.just("older")))).isEqualTo("older");
      assertThat(await(newer.get("k", _ -> Mono.just("newer")))).isEqualTo("newer");
    }

    assertThat(newer.stats().loads()).isOne();
    stored.age(Duration.ofMinutes(2));
    await(older.get("k", _ -> Mono.just("older")));
    assertThat(await(older.get("k"))).isEqualTo("older");
  }

  @Test
  void aDescriptorOfAnotherFormatIsNotTouched() {
    RedisCommands<String, String> redis = stored.redis().primaries().get(0).commands();
    redis.set(name + "#layout", "format=FB");

    assertThatThrownBy(() -> await(expiring().build().put("k", "v")))
        .isInstanceOf(RedisSetupException.class)
        .hasMessageContaining(name + "#layout");
    assertThat(redis.get(name + "#layout")).isEqualTo("format=FB");
  }
}
