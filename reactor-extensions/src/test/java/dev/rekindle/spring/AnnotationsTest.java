package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.spring.Apps.Product;
import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisServer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

/** What the annotations promise beyond Spring's own behaviour, on two instances. */
class AnnotationsTest {
  private static final String PREFIX = Apps.newPrefix();
  private static final ConfigurableApplicationContext ONE = start();
  private static final ConfigurableApplicationContext TWO = start();

  private final Catalog one = ONE.getBean(Catalog.class);
  private final Catalog two = TWO.getBean(Catalog.class);
  private final long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
  private final Product old = new Product(id, "old");
  private final Product fresh = new Product(id, "fresh");
  private final Sinks.One<Product> database = Sinks.one();
  private final AtomicInteger loads = new AtomicInteger();
  private final Mono<Product> slow = database.asMono().doOnSubscribe(s -> loads.incrementAndGet());

  /** Only a resolver's caches hold it. */
  record Stock(int count) {}

  private static ConfigurableApplicationContext start() {
    return Apps.start(PREFIX, Catalog.class, Beans.class, Products.class);
  }

  @AfterAll
  static void stop() {
    ONE.close();
    TWO.close();
  }

  /** Each method does what the test hands it. */
  @CacheConfig(cacheNames = "products")
  public static class Catalog {
    @Cacheable(key = "#id")
    public Mono<Product> find(long id, Mono<Product> body) {
      return body;
    }

    @Cacheable(key = "#id", unless = "#result == null || #result.name == 'private'")
    public Mono<Product> findUnless(long id, Mono<Product> body) {
      return body;
    }

    @Cacheable(cacheNames = "lists", key = "#id")
    public Flux<Product> list(long id, Flux<Product> body) {
      return body;
    }

    @Cacheable(key = "#id")
    public Product findNow(long id, Supplier<Product> body) {
      return body.get();
    }

    @Cacheable(cacheNames = "declared", key = "#id", unless = "#result.name == 'private'")
    public Mono<Product> findDeclared(long id, Mono<Product> body) {
      return body;
    }

    @Cacheable(cacheResolver = "byTenant", key = "#id")
    public Mono<Product> findFor(String tenant, long id, Mono<Product> body) {
      return body;
    }

    @Cacheable(cacheResolver = "byTenant", key = "#id")
    public Mono<Stock> stockFor(String tenant, long id, Mono<Stock> body) {
      return body;
    }

    @Cacheable
    public Mono<Product> findByAnything(Object key) {
      return Mono.empty();
    }

    @CachePut(key = "#id")
    public Mono<Product> save(long id, Mono<Product> body) {
      return body;
    }

    @CacheEvict(key = "#id")
    public Mono<Void> delete(long id, Mono<?> body) {
      return body.then();
    }

    @CacheEvict(key = "#id", beforeInvocation = true)
    public Mono<Thread> deleteFirst(long id) {
      return Mono.just(Thread.currentThread());
    }

    @CacheEvict(key = "#id", beforeInvocation = true)
    public Flux<Product> deleteAndList(long id, Flux<Product> body) {
      return body;
    }

    @CacheEvict
    public void deleteNow(long id) {}

    @Caching(
        put = @CachePut(key = "#id.get()"),
        evict = {@CacheEvict(key = "#id.get() + 1"), @CacheEvict(key = "#id.get() + 2")})
    public Product replaceNow(ThreadLocal<Long> id, Product product) {
      return product;
    }

    @Cacheable(cacheNames = "mixed", key = "#id")
    public Mono<Product> whole(long id, Product product) {
      return Mono.just(product);
    }

    @Cacheable(cacheNames = "mixed", key = "#id")
    public Mono<String> name(long id, Product product) {
      return Mono.just(product.name());
    }

    @Cacheable("declared")
    public Mono<Product> findDeclaredBy(String first, String second) {
      return Mono.empty();
    }
  }

  public static class Store<T> {
    @Cacheable(cacheNames = "generic", key = "#id")
    public Mono<List<? extends T>> find(long id, List<T> body) {
      return Mono.just(body);
    }
  }

  public static class Products extends Store<Product> {}

  @Configuration(proxyBeanMethods = false)
  static class Beans {
    @Bean
    ReactiveCache<Long, Product> declared(RekindleCaches caches) {
      return caches
          .cache("declared", Long.class, Product.class)
          .ttl(Duration.ofHours(1))
          .tags((key, product) -> List.of(product.name()))
          .build();
    }

    @Bean
    CacheResolver byTenant(CacheManager ours) {
      CacheManager local = new ConcurrentMapCacheManager();
      return call -> {
        String tenant = (String) call.getArgs()[0];
        return List.of((tenant.equals("local") ? local : ours).getCache(tenant));
      };
    }
  }

  private static ReactiveCache<?, ?> nativeCache(ApplicationContext app, String name) {
    return (ReactiveCache<?, ?>) app.getBean(CacheManager.class).getCache(name).getNativeCache();
  }

  private byte[] stored(String cache) {
    String key = PREFIX + cache + ":" + id;
    return RedisServer.shared().binary().get(key.getBytes(StandardCharsets.UTF_8));
  }

  @Test
  void concurrentMissesOnBothInstancesRunTheMethodOnce() {
    CompletableFuture<List<Product>> all =
        Flux.range(0, 200)
            .flatMap(i -> (i % 2 == 0 ? one : two).find(id, slow))
            .collectList()
            .toFuture();
    await().untilAtomic(loads, count -> assertThat(count).isPositive());
    database.tryEmitValue(fresh).orThrow();

    assertThat(all.join()).hasSize(200).containsOnly(fresh);
    assertThat(loads).hasValue(1);
  }

  @Test
  void aLoadOvertakenByAnEvictionIsNotStored() {
    CompletableFuture<Product> overtaken = one.find(id, slow).toFuture();
    await().until(() -> loads.get() == 1);

    two.delete(id, Mono.empty()).block();
    database.tryEmitValue(old).orThrow();
    overtaken.join();

    assertThat(two.find(id, Mono.just(fresh)).block()).isEqualTo(fresh);
  }

  @Test
  void theMethodSeesTheSubscribersContext() {
    Mono<Product> body = Mono.deferContextual(context -> Mono.just(context.get(Product.class)));
    Context context = Context.of(Product.class, fresh);

    assertThat(one.find(id, body).contextWrite(context).block()).isEqualTo(fresh);
    assertThat(one.list(id, body.flux()).contextWrite(context).blockLast()).isEqualTo(fresh);
    assertThat(one.save(id, body).contextWrite(context).block()).isEqualTo(fresh);
  }

  @Test
  void eachSubscriptionReadsTheCacheAnew() {
    Mono<Product> flaky =
        Mono.defer(
            () -> loads.incrementAndGet() == 1 ? Mono.error(new Exception()) : Mono.just(old));
    Mono<Product> result = one.find(id, flaky);
    assertThat(stored("products")).isNull();

    assertThat(result.retry(1).block()).isEqualTo(old);
    two.save(id, Mono.just(fresh)).block();
    assertThat(result.block()).isEqualTo(fresh);
  }

  @Test
  void anEvictingMethodCompletesOnlyAfterRedisHasEvicted() {
    try (RedisServer redis = RedisServer.start()) {
      Apps.runner(Catalog.class, Beans.class)
          .withPropertyValues("spring.data.redis.url=" + redis.uri())
          .run(app -> {
            Catalog catalog = app.getBean(Catalog.class);
            catalog.save(id, Mono.just(old)).block();
            assertThat(redis.commands().keys("*products:*")).hasSize(1);
            redis.freeze();
            CompletableFuture<Void> deleted = catalog.delete(id, Mono.empty()).toFuture();
            await().during(Duration.ofMillis(200)).until(() -> !deleted.isDone());
            redis.thaw();
            deleted.join();
            assertThat(redis.commands().keys("*products:*")).isEmpty();
          });
    }
  }

  @Test
  void aMethodThatOnlyWritesIsCalledOnItsCallersThreadAsInSpring() {
    assertThat(one.deleteFirst(id).block()).isSameAs(Thread.currentThread());
  }

  @Test
  void aFluxGetsTheRequestsThatCameDuringAndAfterItsEarlyEviction() {
    one.save(id, Mono.just(old)).block();

    StepVerifier.create(one.deleteAndList(id, Flux.just(old, fresh)), 0)
        .thenRequest(1)
        .expectNext(old)
        .then(() -> assertThat(stored("products")).isNull())
        .thenRequest(1)
        .expectNext(fresh)
        .expectComplete()
        .verify(Duration.ofSeconds(20));
  }

  @Test
  void anEvictionSurvivesCancellation() {
    one.save(id, Mono.just(old)).block();

    one.delete(id, slow).subscribe().dispose();
    database.tryEmitEmpty().orThrow();

    await().until(() -> stored("products") == null);
  }

  @Test
  void valuesAreTypedByTheReturnTypeAndNameNoClass() {
    ONE.getBean(Products.class).find(id, List.of(old)).block();

    assertThat(TWO.getBean(Products.class).find(id, List.of()).block()).isEqualTo(List.of(old));
    assertThat(new String(stored("generic"), StandardCharsets.ISO_8859_1).substring(24))
        .contains("old")
        .doesNotContain("Product");
  }

  private CompletableFuture<Product> join(String cache, Mono<Product> call) {
    await().until(() -> loads.get() == 1);
    long before = nativeCache(ONE, cache).stats().coalesced();
    CompletableFuture<Product> result = call.toFuture();
    await().until(() -> nativeCache(ONE, cache).stats().coalesced() > before);
    return result;
  }

  @Test
  void aResultThatUnlessKeepsOutIsNotSharedEither() {
    Product secret = new Product(id, "private");
    long failures = nativeCache(ONE, "products").stats().loadFailures();
    CompletableFuture<Product> first = one.findUnless(id, slow).toFuture();
    CompletableFuture<Product> second = join("products", one.findUnless(id, Mono.just(fresh)));

    database.tryEmitValue(secret).orThrow();

    assertThat(first.join()).isEqualTo(secret);
    assertThat(second.join()).isEqualTo(fresh);
    assertThat(nativeCache(ONE, "products").stats().loadFailures()).isEqualTo(failures);
  }

  @Test
  void aVetoedEmptyResultIsNotGivenToACallerThatCameAfterItsLoadBegan() {
    CompletableFuture<Product> first = one.findUnless(id, slow).toFuture();
    CompletableFuture<Product> second = join("products", one.findUnless(id, Mono.just(fresh)));

    database.tryEmitEmpty().orThrow();

    assertThat(first.join()).isNull();
    assertThat(second.join()).isEqualTo(fresh);
  }

  @Test
  void aDirectCallerThatJoinedAVetoedLoadLoadsForItself() {
    @SuppressWarnings("unchecked")
    ReactiveCache<Long, Product> declared = ONE.getBean(ReactiveCache.class);
    CompletableFuture<Product> first = one.findDeclared(id, slow).toFuture();
    CompletableFuture<Product> second = join("declared", declared.get(id, key -> Mono.just(fresh)));

    database.tryEmitValue(new Product(id, "private")).orThrow();

    assertThat(first.join().name()).isEqualTo("private");
    assertThat(second.join()).isEqualTo(fresh);
  }

  @Test
  void aCacheBeanServesTheAnnotationsWithItsName() {
    one.findDeclared(id, Mono.just(old)).block();

    nativeCache(TWO, "declared").invalidateTag("old").block();

    assertThat(one.findDeclared(id, Mono.just(fresh)).block()).isEqualTo(fresh);
  }

  @Test
  void aResolverMayChooseAmongOurCachesAndOthers() {
    for (String tenant : List.of("acme", "local")) {
      one.findFor(tenant, id, Mono.just(old)).block();
      assertThat(one.findFor(tenant, id, Mono.just(fresh)).block()).isEqualTo(old);
    }

    assertThat(two.findFor("acme", id, Mono.just(fresh)).block()).isEqualTo(old);
    assertThat(two.findFor("local", id, Mono.just(fresh)).block()).isEqualTo(fresh);
  }

  @Test
  void aResolversCacheIsFirstUsedOnAThreadThatMustNotBlock() {
    Mono<Stock> first = Mono.defer(() -> one.stockFor("new", id, Mono.just(new Stock(1))));

    assertThat(first.subscribeOn(Schedulers.parallel()).block()).isEqualTo(new Stock(1));
    assertThat(two.stockFor("new", id, Mono.just(new Stock(2))).block()).isEqualTo(new Stock(1));
  }

  @Test
  void aBlockingMethodRunsOnceAndOnItsCallersThread() {
    Flux<Product> callers =
        Flux.range(0, 8)
            .flatMap(i ->
                Mono.fromSupplier(
                        () -> {
                          Thread caller = Thread.currentThread();
                          return (i % 2 == 0 ? one : two)
                              .findNow(
                                  id,
                                  () -> {
                                    assertThat(Thread.currentThread()).isSameAs(caller);
                                    return slow.block();
                                  });
                        })
                    .subscribeOn(Schedulers.boundedElastic()));
    CompletableFuture<List<Product>> all = callers.collectList().toFuture();
    await().until(() -> loads.get() > 0);
    database.tryEmitValue(fresh).orThrow();

    assertThat(all.join()).hasSize(8).containsOnly(fresh);
    assertThat(loads).hasValue(1);
  }

  @Test
  void layeredMethodsMayShareACacheAndKeyAsInSpring() {
    assertThat(one.findNow(id, () -> one.findNow(id, () -> old))).isEqualTo(old);
    assertThat(one.find(id + 1, one.find(id + 1, Mono.just(old))).block()).isEqualTo(old);

    assertThat(two.findNow(id, () -> fresh)).isEqualTo(old);
    assertThat(two.findNow(id + 1, () -> fresh)).isEqualTo(old);
  }

  @Test
  void methodsOfDifferentTypesNeverDecodeEachOthersValues() {
    one.whole(id, old).block();

    assertThat(one.name(id, old).block()).isEqualTo("old");
    assertThat(one.whole(id, fresh).block()).isEqualTo(fresh);
  }

  @Test
  void aBlockingMethodsKeysAreAllComputedOnItsCallersThread() {
    one.findNow(id + 2, () -> old);
    ThreadLocal<Long> local = new ThreadLocal<>();
    local.set(id);

    one.replaceNow(local, fresh);

    assertThat(one.findNow(id + 2, () -> fresh)).isEqualTo(fresh);
  }

  @Test
  void anInnerCachesFailureDoesNotCostTheOuterEviction() {
    one.save(id, Mono.just(old)).block();

    StepVerifier.create(one.delete(id, Mono.error(new RedisUnavailableException("inner", null))))
        .verifyError(RedisUnavailableException.class);

    assertThat(stored("products")).isNull();
  }

  @Test
  void aCacheBeanRefusesAKeyThatIsNotOfItsType() {
    StepVerifier.create(one.findDeclaredBy("a, b", "c"))
        .verifyErrorMatches(error -> error.getMessage().contains("SimpleKey"));
  }

  @Test
  void aBlockingMethodOnAnEventLoopRunsUncachedAndStillEvicts() {
    one.findNow(id, () -> old);

    Product seen =
        Mono.fromSupplier(() -> one.findNow(id, () -> fresh))
            .doOnNext(product -> one.deleteNow(id))
            .subscribeOn(Schedulers.parallel())
            .block();

    assertThat(seen).isEqualTo(fresh);
    await().until(() -> stored("products") == null);
  }

  @Test
  void aKeyWithoutAStableTextIsRefusedWithTheRemedy() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> one.findByAnything(new Object()))
        .withMessageContaining("java.lang.Object cannot be part of a cache key");
  }

  @Test
  void springsCacheInterfaceSharesEntriesWithTheAnnotations() throws Exception {
    Cache cache = TWO.getBean(CacheManager.class).getCache("products");
    assertThat(cache.get(id)).isNull();
    assertThat(cache.retrieve(id).get()).isNull();

    assertThat(cache.get(id, () -> old)).isEqualTo(old);
    assertThat(one.find(id, Mono.empty()).block()).isEqualTo(old);
    assertThat(cache.putIfAbsent(id, fresh).get()).isEqualTo(old);
    cache.put(id, fresh);
    assertThat(cache.get(id, Product.class)).isEqualTo(fresh);
    assertThat(((Cache.ValueWrapper) cache.retrieve(id).get()).get()).isEqualTo(fresh);
    cache.evict(id);
    assertThat(cache.retrieve(id, () -> CompletableFuture.completedFuture(old)).get())
        .isEqualTo(old);
    cache.clear();
    assertThat(one.find(id, Mono.just(fresh)).block()).isEqualTo(fresh);
  }

  @Configuration(proxyBeanMethods = false)
  static class Lenient implements CachingConfigurer {
    @Override
    public CacheErrorHandler errorHandler() {
      return new LoggingCacheErrorHandler();
    }
  }

  @Test
  void whileRedisIsDownReadsRunTheMethodAndWritesGoToTheErrorHandler() {
    try (Port dead = Port.reserve()) {
      var down =
          Apps.runner(Catalog.class, Beans.class)
              .withPropertyValues("rekindle.uri=redis://127.0.0.1:" + dead.number());
      down.run(app -> {
        Catalog catalog = app.getBean(Catalog.class);
        assertThat(catalog.find(id, Mono.just(old)).block()).isEqualTo(old);
        StepVerifier.create(catalog.delete(id, Mono.empty()))
            .verifyError(RedisUnavailableException.class);
      });
      down.withUserConfiguration(Lenient.class)
          .withPropertyValues("rekindle.defaults.fail-closed=true")
          .run(app -> {
            Catalog catalog = app.getBean(Catalog.class);
            assertThat(catalog.find(id, Mono.just(old)).block()).isEqualTo(old);
            assertThat(catalog.save(id, Mono.just(fresh)).block()).isEqualTo(fresh);
          });
    }
  }

  @Test
  void anEvictionDropsTheNearCopyAtOnce() {
    Apps.runner(Catalog.class, Beans.class)
        .withPropertyValues("rekindle.caches.products.near-cache=100")
        .run(app -> {
          Catalog catalog = app.getBean(Catalog.class);
          await()
              .until(() -> {
                catalog.find(id, Mono.just(old)).block();
                return nativeCache(app, "products").stats().nearHits() > 0;
              });
          Mono<Product> next = catalog.find(id, Mono.just(fresh));
          assertThat(catalog.delete(id, Mono.empty()).then(next).block()).isEqualTo(fresh);
        });
  }
}
