package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CodecException;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.OverloadedException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Changes to a live entry: {@code update}, {@code replace}, {@code compareAndSet}, {@code
 * expireAt}.
 */
class UpdateTest extends ExpiryFixture {
  private static final Duration WEEK = Duration.ofDays(7);

  private Instant deadlineOf(ReactiveCache<String, String> cache) {
    return await(cache.admin().inspect("k")).deadline().orElseThrow();
  }

  /** Returns a function during whose first calls something else happens. It blocks. */
  private static UnaryOperator<String> interrupted(int times, Mono<?> meanwhile) {
    AtomicInteger left = new AtomicInteger(times);
    return value -> {
      if (left.getAndDecrement() > 0) {
        await(meanwhile);
      }
      return value + "!";
    };
  }

  @ParameterizedTest
  @EnumSource(names = {"STANDALONE", "CLUSTER"})
  void instancesThatAddToOneValueLoseNothingAndKeepItsDeadline(Topology topology) {
    use(topology.shared());
    List<ExpiringCache<String, String>> caches =
        List.of(expiring().build(), expiring().build(), expiring().build());
    await(caches.get(0).put("k", ""));
    Instant deadline = deadlineOf(caches.get(0));

    List<String> results =
        await(
            Flux.range(0, 300)
                .flatMap(i -> caches.get(i % 3).update("k", cart -> cart + "k" + i + " "), 300)
                .collectList());

    assertThat(results).hasSize(300).doesNotHaveDuplicates();
    assertThat(deadlineOf(caches.get(0))).isEqualTo(deadline);
    stored.age(HOUR);
    assertThat(claimOne(caches.get(1)).value().split(" ", -1)).hasSize(301).containsAll(keys(300));
    assertWork(caches.get(0), 0, 1, 0);
  }

  @Test
  void oneInstancesUpdatesOfAKeyTakeTurnsInOrder() {
    ReactiveCache<String, String> cache = ordinary().build();
    AtomicInteger calls = new AtomicInteger();
    await(cache.put("k", ""));

    await(
        Flux.fromIterable(keys(100))
            .flatMap(word ->
                cache.update(
                    "k",
                    value -> {
                      calls.incrementAndGet();
                      return value + word;
                    }))
            .then());

    assertThat(calls).hasValue(100);
    assertThat(await(cache.get("k"))).isEqualTo(String.join("", keys(100)));
  }

  @Test
  void nothingRevivesAnEntryThatExpiredOrWasTakenWhileTheFunctionRan() {
    ExpiringCache<String, String> cache = expiring().emitOn(Schedulers.boundedElastic()).build();
    ExpiringCache<String, String> other = expiring().build();
    for (Mono<?> meanwhile :
        List.of(other.remove("k"), other.clear(), other.expireAt("k", Instant.EPOCH))) {
      await(cache.put("k", "v"));
      assertThat(await(cache.update("k", interrupted(1, meanwhile), WEEK))).isNull();
      assertThat(await(cache.get("k"))).isNull();
    }
    for (int round = 0; round < 2; round++) { // The event is due, and then has been delivered.
      assertThat(await(cache.update("k", _ -> "late", WEEK))).isNull();
      assertThat(await(cache.replace("k", "late", WEEK))).isFalse();
      assertThat(await(cache.compareAndSet("k", "v", "late", WEEK))).isFalse();
      assertThat(await(cache.expireAt("k", stored.now().plus(WEEK)))).isFalse();
      assertThat(claim(cache, 1 - round)).allMatch(event -> event.value().equals("v"));
    }
    assertWork(cache, 0, 1, 0);
  }

  @Test
  void aDeadlineThatMovesWhileTheFunctionRunsIsKept() {
    ExpiringCache<String, String> cache = expiring().emitOn(Schedulers.boundedElastic()).build();
    Instant later = stored.now().plus(WEEK);
    await(cache.put("k", "v"));

    Mono<Boolean> move = expiring().build().expireAt("k", later);
    assertThat(await(cache.update("k", interrupted(1, move)))).isEqualTo("v!");

    assertThat(deadlineOf(cache)).isEqualTo(later);
    stored.age(WEEK);
    assertThat(claim(cache, 1)).extracting(Expiration::value).containsExactly("v!");
  }

  @Test
  void eachCallKeepsTheDeadlineOrMovesIt() {
    ReactiveCache<String, String> cache = ordinary().nearCache(10).build();
    await(cache.put("k", "a").then(cache.get("k")));
    Instant deadline = deadlineOf(cache);

    assertThat(await(cache.compareAndSet("k", "x", "b", WEEK))).isFalse();
    assertThat(await(cache.compareAndSet("k", "a", "b"))).isTrue();
    assertThat(await(cache.replace("k", "c"))).isTrue();
    assertThat(await(cache.get("k"))).isEqualTo("c");
    assertThat(deadlineOf(cache)).isEqualTo(deadline);

    for (Mono<?> move :
        List.of(
            cache.compareAndSet("k", "c", "d", WEEK),
            cache.replace("k", "e", WEEK),
            cache.update("k", _ -> "f", WEEK))) {
      await(cache.expire("k", HOUR).then(move));
      assertThat(await(cache.remainingTtl("k"))).isBetween(WEEK.minus(HOUR), WEEK);
    }
    assertThat(stored.nativeTtls(":k").values())
        .singleElement()
        .matches(ttl -> ttl > HOUR.toMillis());
    assertThat(await(cache.expireAt("k", Instant.EPOCH))).isTrue();
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aValueThatNeverExpiresStaysSoAndGetsTheTagsOfWhatItBecomes() {
    ReactiveCache<String, byte[]> cache =
        newInstance()
            .cache(name, String.class, byte[].class)
            .neverExpire()
            .tags((_, value) -> List.of("t" + value[0]))
            .build();
    await(cache.put("k", new byte[] {1}));

    assertThat(await(cache.compareAndSet("k", new byte[] {1}, new byte[] {2}))).isTrue();

    assertThat(stored.nativeTtls(":k").values()).containsExactly(-1L);
    assertThat(await(cache.invalidateTag("t1").then(cache.get("k")))).containsExactly(2);
    assertThat(await(cache.invalidateTag("t2").then(cache.get("k")))).isNull();
  }

  @Test
  void anUpdateThatFailsChangesNothingAndTheNextOneRuns() {
    ExpiringCache<String, String> cache = expiring().maxValueBytes(10).build();
    await(cache.put("k", "v"));

    assertThatThrownBy(() -> await(cache.update("k", value -> value.substring(5))))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> await(cache.update("k", _ -> null)))
        .hasMessageContaining("returned null");
    assertThatThrownBy(() -> await(cache.replace("k", "far too long")))
        .hasMessageContaining("maxValueBytes");
    assertThatThrownBy(() -> await(cache.replace("k", "w", Duration.ZERO)))
        .hasMessageContaining("ttl must be positive");
    assertThatThrownBy(() -> await(expiring().schemaVersion(2).build().replace("k", "w")))
        .isInstanceOf(CodecException.class);

    assertThat(await(cache.update("k", value -> value + "!"))).isEqualTo("v!");
  }

  @Test
  void anUpdateThatOthersAlwaysOvertakeEnds() {
    ReactiveCache<String, String> cache = ordinary().emitOn(Schedulers.boundedElastic()).build();
    Mono<Void> put = ordinary().build().put("k", "theirs");
    await(put);

    assertThatThrownBy(() -> await(cache.update("k", interrupted(Integer.MAX_VALUE, put))))
        .isInstanceOf(OverloadedException.class);
    assertThat(await(cache.get("k"))).isEqualTo("theirs");
  }

  @Test
  void aCopyThatAnOutageKeptFromChangingIsInvalidatedAfterwards() {
    TcpProxy proxy = closeLater(TcpProxy.to((RedisServer) stored.redis()));
    ReactiveCache<String, String> other = ordinary().build();
    Rekindle instance = closeLater(Rekindle.connect(proxy.uri()));
    ReactiveCache<String, String> cache = on(instance).build();
    await(other.put("k", "old").then(instance.ping().retry()));

    proxy.cut();
    assertThatThrownBy(() -> await(cache.replace("k", "new")))
        .isInstanceOf(RedisUnavailableException.class);
    proxy.heal();

    eventually(() -> assertThat(await(other.get("k"))).isNull());
  }
}
