package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static dev.rekindle.contract.Waits.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import reactor.core.publisher.Mono;

class StaleServingTest extends OnOneServer {
  private static final Duration MAX_AGE = Duration.ofHours(1);
  private static final Duration SOFT_TIMEOUT = Duration.ofMillis(100);

  private SharedCache expired(UnaryOperator<CacheBuilder<String, String>> options) {
    SharedCache cache = fleet.cache(builder -> options.apply(builder.noJitter()));
    cache.putAged("k", "stale", JUST_EXPIRED);
    return cache;
  }

  @Behaviour
  void staleWhileRevalidateAnswersAtOnceWhileOneRefreshRuns() {
    SharedCache cache = expired(options -> options.staleWhileRevalidate(MAX_AGE));
    ManualLoader<String, String> loader = new ManualLoader<>();

    for (int i = 0; i < 10; i++) {
      assertThat(await(cache.here().get("k", loader))).isEqualTo("stale");
      assertThat(
              await(
                  cache
                      .there()
                      .getAll(List.of("k"), keys -> loader.apply("k").map(v -> Map.of("k", v)))))
          .containsEntry("k", "stale");
    }
    assertThat(await(cache.here().get("k"))).isNull();
    loader.call(1).complete("new");

    cache.awaitValue("k", "new");
    assertThat(loader.count()).isOne();
    assertThat(cache.here().stats().staleAnswers()).isEqualTo(10);
  }

  @Behaviour
  void redisKeepsAValueThroughItsStaleWindowAndNoLonger() {
    SharedCache cache = fleet.cache(options -> options.noJitter().staleIfError(MAX_AGE));
    await(cache.here().put("lasting", "v"));
    await(cache.here().put("brief", "stale", Duration.ofMillis(20)));
    cache.redis().awaitTime(cache.redis().deadline("brief"));

    assertThat(await(cache.there().get("brief", failing(new IOException())))).isEqualTo("stale");
    assertThat(Duration.ofMillis(cache.redis().nativeTtlMillis("lasting")))
        .isBetween(TTL.plus(MAX_AGE).minusMinutes(1), TTL.plus(MAX_AGE).plusSeconds(1));
  }

  @Behaviour
  void staleIfErrorPrefersASuccessfulLoad() {
    SharedCache cache = expired(options -> options.staleIfError(MAX_AGE));

    assertThat(await(cache.here().get("k", loading("new")))).isEqualTo("new");
  }

  @Behaviour
  void staleIfErrorCoversEveryFailedLoadOnEveryInstanceUntilOneSucceeds() {
    SharedCache cache = expired(options -> options.staleIfError(MAX_AGE));

    for (int i = 0; i < 3; i++) {
      assertThat(await(cache.here().get("k", failing(new IOException())))).isEqualTo("stale");
      assertThat(await(cache.there().getAll(List.of("k"), failing(new IOException()))))
          .containsEntry("k", "stale");
    }

    eventually(() -> assertThat(await(cache.here().get("k", loading("new")))).isEqualTo("new"));
  }

  @Behaviour
  void staleIfErrorCoversALoadTimeout() {
    SharedCache cache = expired(options -> options.staleIfError(MAX_AGE).loadTimeout(SOFT_TIMEOUT));

    assertThat(await(cache.here().get("k", key -> Mono.never()))).isEqualTo("stale");
  }

  @Behaviour
  void staleIfErrorDoesNotCoverAnEmptyResult() {
    SharedCache cache = expired(options -> options.staleIfError(MAX_AGE));
    IOException error = new IOException();

    assertThat(await(cache.here().get("k", key -> Mono.empty()))).isNull();
    assertThat(failureOf(cache.there().get("k", failing(error)))).isSameAs(error);
  }

  @Behaviour
  void eachModeKeepsToItsOwnMaximumAge() {
    SharedCache cache =
        expired(options ->
            options
                .staleWhileRevalidate(Duration.ofSeconds(10))
                .softTimeout(SOFT_TIMEOUT, Duration.ofSeconds(20))
                .staleIfError(MAX_AGE));
    ManualLoader<String, String> loader = new ManualLoader<>();

    CompletableFuture<String> caller = cache.here().get("k", loader).toFuture();

    loader.call(1);
    throughout(SOFT_TIMEOUT.multipliedBy(3), () -> assertThat(caller).isNotDone());
    loader.call(1).fail(new IOException());
    assertThat(await(caller)).isEqualTo("stale");
  }

  @Behaviour
  void aCopyThatOutgrowsItsMaximumAgeDuringTheLoadIsNotServed() {
    SharedCache cache = fleet.cache(options -> options.noJitter().staleIfError(MAX_AGE));
    cache.putAged("k", "stale", TTL.plus(MAX_AGE).minusMillis(400));
    Instant tooOld = cache.redis().deadline("k").plus(MAX_AGE);
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> caller = cache.here().get("k", loader).toFuture();
    loader.call(1);

    cache.redis().awaitTime(tooOld);
    loader.call(1).fail(new IOException());

    assertThat(failureOf(caller)).isInstanceOf(IOException.class);
  }

  @Behaviour
  void aSoftTimeoutServesTheCopyOnEveryInstanceWhileTheLoadGoesOn() {
    SharedCache cache = expired(options -> options.softTimeout(SOFT_TIMEOUT, MAX_AGE));
    ManualLoader<String, String> loader = new ManualLoader<>();

    assertThat(await(cache.here().get("k", loader))).isEqualTo("stale");
    assertThat(await(cache.here().get("k", loader))).isEqualTo("stale");
    assertThat(await(cache.there().get("k", loader))).isEqualTo("stale");
    loader.call(1).complete("new");

    cache.awaitValue("k", "new");
    assertThat(loader.count()).isOne();
  }

  @Behaviour
  void aLoadWithinTheSoftTimeoutWins() {
    SharedCache cache = expired(options -> options.softTimeout(PATIENCE, MAX_AGE));

    assertThat(await(cache.here().get("k", loading("new")))).isEqualTo("new");
  }

  @Behaviour
  void aSoftTimeoutWithoutACopyWaitsForTheLoad() {
    SharedCache cache = fleet.cache(options -> options.softTimeout(SOFT_TIMEOUT, MAX_AGE));

    assertThat(
            await(
                cache
                    .here()
                    .get("k", key -> Mono.just("v").delayElement(SOFT_TIMEOUT.multipliedBy(3)))))
        .isEqualTo("v");
  }

  @Behaviour
  void anInvalidatedValueIsNeverServedAsStale() {
    List<Function<ReactiveCache<String, String>, Mono<?>>> invalidations =
        List.of(
            cache -> cache.invalidate("k"),
            cache -> cache.remove("k"),
            cache -> cache.invalidateTag("tag"),
            ReactiveCache::clear);
    for (Function<ReactiveCache<String, String>, Mono<?>> invalidation : invalidations) {
      SharedCache cache =
          expired(options ->
              options
                  .staleWhileRevalidate(MAX_AGE)
                  .staleIfError(MAX_AGE)
                  .tags((key, value) -> List.of("tag")));

      await(invalidation.apply(cache.there()));

      assertThat(failureOf(cache.here().get("k", failing(new IOException()))))
          .isInstanceOf(IOException.class);
    }
  }

  @Behaviour
  void aCallerThatArrivesAfterAnInvalidationGetsNoCopyAtTheSoftTimeout() {
    SharedCache cache = expired(options -> options.softTimeout(SOFT_TIMEOUT, MAX_AGE));
    ManualLoader<String, String> loader = new ManualLoader<>();
    assertThat(await(cache.here().get("k", loader))).isEqualTo("stale");
    await(cache.there().invalidate("k"));

    CompletableFuture<String> late = cache.here().get("k", loading("new")).toFuture();
    throughout(SOFT_TIMEOUT.multipliedBy(3), () -> assertThat(late.getNow("new")).isEqualTo("new"));
    loader.call(1).complete("overtaken");

    assertThat(await(late)).isEqualTo("new");
  }

  @Behaviour
  void aSoftTimeoutAlsoCoversARefreshThatOutlivedItsEntry() {
    SharedCache cache =
        fleet.cache(
            options -> options.refreshAhead().softTimeout(SOFT_TIMEOUT, MAX_AGE).loadTimeout(TTL));
    cache.putAged("k", "stale", NEARLY_EXPIRED);
    ManualLoader<String, String> loader = new ManualLoader<>();
    await(cache.here().get("k", loader));
    loader.call(1);
    cache.redis().age("k", JUST_EXPIRED.minus(NEARLY_EXPIRED));

    assertThat(await(cache.here().get("k", loader))).isEqualTo("stale");

    loader.call(1).complete("new");
    cache.awaitValue("k", "new");
  }

  @Behaviour
  void aSoftTimeoutShorterThanARoundTripStillAnswersAndLoads() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache(options -> options.softTimeout(Duration.ofMillis(1), MAX_AGE));
      cache.putAged("k", "stale", JUST_EXPIRED);
      ManualLoader<String, String> loader = new ManualLoader<>();
      own.server().commands().configResetstat();
      // Reads pass, but the lease takes far longer than the soft timeout.
      own.server().call("CLIENT", "PAUSE", "500", "WRITE");

      assertThat(await(cache.here().get("k", loader))).isEqualTo("stale");

      loader.call(1);
      assertThat(own.calls("eval", "evalsha")).as("scripts run for one lease").isOne();
      loader.call(1).complete("new");
      cache.awaitValue("k", "new");
    }
  }
}
