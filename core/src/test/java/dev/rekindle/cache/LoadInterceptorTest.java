package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.connect;
import static dev.rekindle.contract.Fleet.patient;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static dev.rekindle.contract.Waits.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.Revalidation;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

class LoadInterceptorTest extends OnOneServer {
  private static final Context IN_TRANSACTION = Context.of("transaction", true);

  @AutoClose
  private final Rekindle transactional =
      intercepted(
          new LoadInterceptor() {
            @Override
            public boolean isPrivate(ContextView context) {
              return context.hasKey("transaction");
            }
          });

  /** Records each load that it wraps, with the trace that it was subscribed under. */
  private record Tracer(String label, List<String> log) implements LoadInterceptor {
    @Override
    public <T> Mono<T> around(String cacheName, Mono<T> load) {
      return Mono.deferContextual(context -> {
        log.add(label + " " + cacheName + " " + context.getOrDefault("trace", "none"));
        return load;
      });
    }
  }

  private Rekindle intercepted(LoadInterceptor... interceptors) {
    Rekindle.Builder builder = patient(fleet.server().uri());
    Stream.of(interceptors).forEach(builder::loadInterceptor);
    return connect(builder);
  }

  private SharedCache transactionalCache() {
    SharedCache plain = fleet.cache();
    return new SharedCache(
        strings(transactional, plain.here().name())
            .ttl(TTL)
            .refreshAhead()
            .cacheAbsent(TTL)
            .build(),
        plain.there(),
        plain.redis());
  }

  @Behaviour
  void interceptorsWrapEachLoadInOrderUnderTheCallersContextAndNoHit() {
    List<String> log = new CopyOnWriteArrayList<>();
    try (Rekindle rekindle = intercepted(new Tracer("outer", log), new Tracer("inner", log))) {
      ReactiveCache<String, String> cache = strings(rekindle, "traced").ttl(TTL).build();

      await(cache.get("k", loading("v")).contextWrite(Context.of("trace", "single")));
      await(cache.get("k", unexpected()));
      await(cache.getAll(keys(3), Loaders::loadAll).contextWrite(Context.of("trace", "bulk")));

      assertThat(log)
          .containsExactly(
              "outer traced single",
              "inner traced single",
              "outer traced bulk",
              "inner traced bulk");
    }
  }

  @Behaviour
  void aRevalidationIsInterceptedToo() {
    List<String> log = new CopyOnWriteArrayList<>();
    try (Rekindle rekindle = intercepted(new Tracer("around", log))) {
      ReactiveCache<String, String> cache =
          strings(rekindle, "revalidated")
              .ttl(TTL)
              .refreshAhead()
              .revalidator((key, value) -> Mono.just(Revalidation.unchanged()))
              .build();
      await(cache.put("k", "v"));
      fleet.keyspace(cache).age("k", NEARLY_EXPIRED);

      await(cache.get("k", unexpected()).contextWrite(Context.of("trace", "reader")));

      eventually(() -> assertThat(log).containsExactly("around revalidated reader"));
    }
  }

  @Behaviour
  void anInterceptorThatThrowsFailsTheCallerAndFreesTheLease() {
    IllegalStateException thrown = new IllegalStateException();
    LoadInterceptor broken =
        new LoadInterceptor() {
          @Override
          public <T> Mono<T> around(String cacheName, Mono<T> load) {
            throw thrown;
          }
        };
    SharedCache plain = fleet.cache();
    try (Rekindle rekindle = intercepted(broken)) {
      ReactiveCache<String, String> cache = strings(rekindle, plain.here().name()).ttl(TTL).build();

      assertThat(failureOf(cache.get("k", loading("v")))).isSameAs(thrown);
      assertThat(await(plain.there().get("k", loading("v")))).isEqualTo("v");
    }
  }

  @Behaviour
  void aPrivateLoadIsNeitherSharedNorStored() {
    SharedCache cache = transactionalCache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> inside =
        cache.here().get("k", loader).contextWrite(IN_TRANSACTION).toFuture();
    loader.call(1);

    assertThat(cache.redis().keys()).isEmpty();
    assertThat(await(cache.here().get("k", loading("committed")))).isEqualTo("committed");
    loader.call(1).complete("uncommitted");

    assertThat(await(inside)).isEqualTo("uncommitted");
    assertThat(await(cache.there().get("k"))).isEqualTo("committed");
  }

  @Behaviour
  void aPrivateCallerLoadsAloneWhileAnotherLoadRuns() {
    SharedCache cache = transactionalCache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    Disposable shared = cache.here().get("k", loader).subscribe();
    loader.call(1);

    assertThat(await(cache.here().get("k", loading("own")).contextWrite(IN_TRANSACTION)))
        .isEqualTo("own");
    shared.dispose();
  }

  @Behaviour
  void aPrivateCallerGetsHitsButStoresNothingAndStartsNoRefresh() {
    SharedCache cache = transactionalCache();
    cache.putAged("k0", "old", NEARLY_EXPIRED);

    assertThat(await(cache.here().get("k0", loading("uncommitted")).contextWrite(IN_TRANSACTION)))
        .isEqualTo("old");
    assertThat(await(cache.here().get("absent", key -> Mono.empty()).contextWrite(IN_TRANSACTION)))
        .isNull();
    assertThat(
            await(cache.here().getAll(keys(2), Loaders::loadAll).contextWrite(IN_TRANSACTION))
                .values())
        .containsExactly("old", "value of k1");

    throughout(
        Duration.ofMillis(200), () -> assertThat(await(cache.there().get("k0"))).isEqualTo("old"));
    assertThat(cache.redis().keys()).hasSize(1);
  }

  @Behaviour
  void aPrivacyCheckThatThrowsFailsItsCallerAndNoOther() {
    LoadInterceptor broken =
        new LoadInterceptor() {
          @Override
          public boolean isPrivate(ContextView context) {
            return context.get("transaction");
          }
        };
    try (Rekindle rekindle = intercepted(broken)) {
      Mono<String> get = strings(rekindle, uniqueName()).ttl(TTL).build().get("k", loading("v"));

      assertThat(
              await(
                  Flux.mergeSequential(
                          get.onErrorReturn("failed"),
                          get.contextWrite(Context.of("transaction", false)))
                      .collectList()))
          .containsExactly("failed", "v");
    }
  }
}
