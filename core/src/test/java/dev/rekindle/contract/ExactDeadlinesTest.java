package dev.rekindle.contract;

import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Nothing is returned past its deadline, unless the cache opts into stale serving. */
class ExactDeadlinesTest extends Contract {

  @Promise
  void noReadThatStartsAtOrAfterTheDeadlineGetsTheValue(Setup setup) {
    SharedCache cache = setup.cache();
    Instant deadline = cache.redis().now().plusMillis(200);
    await(cache.here().put("k", "v", deadline));

    eventually(() -> {
      Instant start = cache.redis().now();
      List<String> read =
          await(Flux.merge(cache.here().get("k"), cache.there().get("k")).collectList());
      if (!start.isBefore(deadline) && !read.isEmpty()) {
        throw new IllegalStateException("a read at " + start + " outlived " + deadline);
      }
      assertThat(start).isAfter(deadline);
    });
  }

  @Promise
  void everyOperationTreatsAnOverdueEntryAsAbsentThoughRedisStillHoldsIt(Setup setup) {
    SharedCache cache = setup.cache();
    for (String key : keys(5)) {
      await(cache.here().put(key, "overdue", Duration.ofMinutes(1)));
      cache.redis().age(key, Duration.ofMinutes(2));
    }

    assertThat(await(cache.there().get("k0"))).isNull();
    assertThat(await(cache.there().remainingTtl("k1"))).isNull();
    assertThat(await(cache.there().remove("k2"))).isNull();
    assertThat(await(cache.there().expire("k3", Fleet.TTL))).isFalse();
    assertThat(await(cache.there().get("k3"))).isNull();
    assertThat(await(cache.there().putIfAbsent("k4", "new"))).isTrue();
    assertThat(await(cache.there().get("k4"))).isEqualTo("new");
  }

  @Promise
  void aValuePastEveryStaleWindowIsLoadedAgainAndNeverHidesAnError(Setup setup) {
    SharedCache cache = setup.cache();
    for (String key : keys(3)) {
      await(cache.here().put(key, "overdue", Duration.ofMinutes(1)));
      cache.redis().age(key, Setup.STALE_WINDOW.plusMinutes(2));
    }
    IOException error = new IOException();

    assertThat(await(cache.there().get("k0", loading("new")))).isEqualTo("new");
    assertThat(failureOf(cache.there().get("k1", failing(error)))).isSameAs(error);
    assertThat(await(cache.there().getAll(List.of("k2"), Loaders::loadAll)))
        .isEqualTo(valuesOf(List.of("k2")));
  }

  @Promise
  void expireMovesTheDeadlineExactlyInEitherDirection(Setup setup) {
    SharedCache cache = setup.cache();
    await(cache.here().put("k", "v"));
    cache.awaitValue("k", "v");

    Instant before = cache.redis().now();
    assertThat(await(cache.here().expire("k", Duration.ofDays(40)))).isTrue();
    assertThat(cache.redis().deadline("k").minus(Duration.ofDays(40)))
        .isBetween(before, cache.redis().now());
    assertThat(await(cache.there().remainingTtl("k")))
        .isBetween(Duration.ofDays(40).minusMinutes(1), Duration.ofDays(40));
    assertThat(await(cache.here().get("k"))).isEqualTo("v");

    assertThat(await(cache.here().expire("k", Duration.ofMillis(20)))).isTrue();
    cache.redis().awaitTime(cache.redis().now().plusMillis(20));
    assertThat(await(cache.here().get("k"))).isNull();
    cache.awaitValue("k", null);
  }

  @Promise
  void aRewriteOutlivesTheDeadlineThatItReplaced(Setup setup) {
    SharedCache cache = setup.cache();
    Instant replaced = cache.redis().now().plusMillis(100);
    await(cache.here().put("k", "brief", replaced));
    await(cache.there().put("k", "lasting"));

    cache.redis().awaitTime(replaced.plusMillis(50));

    assertThat(await(cache.here().get("k"))).isEqualTo("lasting");
  }

  @Promise
  void aDeadlineInThePastReplacesTheValueAndExpiresAtOnce(Setup setup) {
    SharedCache cache = setup.cache();
    await(cache.here().put("k", "old"));

    await(cache.here().put("k", "stillborn", cache.redis().now().minusSeconds(5)));

    assertThat(await(cache.here().get("k"))).isNull();
    assertThat(await(cache.there().get("k"))).isNull();
  }

  @Promise
  void aLeaseIsNotAValue(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
    loader.call(1);

    assertThat(await(cache.here().get("k"))).isNull();
    assertThat(await(cache.there().remainingTtl("k"))).isNull();
    assertThat(await(cache.there().expire("k", Fleet.TTL))).isFalse();
    assertThat(await(cache.there().putIfAbsent("k", "written"))).isTrue();
    loader.call(1).complete("old");
    await(holder);

    assertThat(await(cache.here().get("k"))).isEqualTo("written");
  }

  @Promise
  void largeValuesReplaceAndExpireAsSmallOnesDo(Setup setup) {
    SharedCache cache = setup.cache();
    String large = "x".repeat(100_000);
    await(cache.here().put("lasting", "small", Duration.ofSeconds(30)));

    await(
        Mono.when(
            cache.here().put("lasting", large),
            cache.here().put("brief", large, Duration.ofSeconds(30))));

    assertThat(await(cache.there().get("lasting").map(large::equals))).isTrue();
    long lasting = cache.redis().nativeTtlMillis("lasting");
    if (setup.has(Option.NEVER_EXPIRE) || setup.has(Option.RELIABLE_EXPIRY)) {
      assertThat(lasting).isEqualTo(-1);
    } else {
      assertThat(lasting).isGreaterThan(Fleet.TTL.toMillis() / 2);
    }
    assertThat(await(cache.there().remainingTtl("brief")))
        .isLessThanOrEqualTo(Duration.ofSeconds(30));
    assertThat(cache.redis().nativeTtlMillis("brief") > 0)
        .isNotEqualTo(setup.has(Option.RELIABLE_EXPIRY));
  }
}
