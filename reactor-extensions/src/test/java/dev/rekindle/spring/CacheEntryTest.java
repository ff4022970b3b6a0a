package dev.rekindle.spring;

import static dev.rekindle.spring.Apps.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.rekindle.ReactiveCache;
import dev.rekindle.spring.Apps.Product;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A method's own TTL and tags, on two instances. */
class CacheEntryTest {
  private static final String PREFIX = Apps.newPrefix();
  private static final ConfigurableApplicationContext ONE = Apps.start(PREFIX, Shop.class);
  private static final ConfigurableApplicationContext TWO = Apps.start(PREFIX, Shop.class);

  private final Shop one = ONE.getBean(Shop.class);
  private final Shop two = TWO.getBean(Shop.class);
  private final long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2);
  private final Product old = new Product(id, "old" + id);
  private final Product fresh = new Product(id, "fresh" + id);

  @AfterAll
  static void stop() {
    ONE.close();
    TWO.close();
  }

  @CacheConfig(cacheNames = "shop")
  public static class Shop {
    @Cacheable(key = "#id")
    @CacheEntry(ttl = "${shop.ttl:3m}")
    public Product brief(long id, Product result) {
      return result;
    }

    @Cacheable(cacheNames = "terms", key = "#id")
    @CacheEntry(ttl = "#result[0]")
    public Mono<List<String>> byResult(long id, String ttl) {
      return Mono.justOrEmpty(ttl).map(List::of);
    }

    @CachePut(key = "#id")
    @CacheEntry(ttl = "#ttl", tags = "#result.name")
    public Product save(long id, Object ttl, Product result) {
      return result;
    }

    @Cacheable(key = "#id")
    @CacheEntry(tags = {"#tags", "#result.name"})
    public Mono<Product> find(long id, Object tags, Mono<Product> body) {
      return body;
    }

    @CacheEvictTagged(tags = "#tags", condition = "#tags != 'spared'")
    public void evict(Object tags) {}

    @CacheEvict(key = "#id")
    @CacheEvictTagged(tags = "#result.name")
    public Mono<Product> evictWithItsKind(long id, Product result) {
      return Mono.just(result);
    }
  }

  private static Duration ttl(String cache, long id) {
    return Duration.ofMillis(RedisServer.shared().commands().pttl(PREFIX + cache + ":" + id));
  }

  private static void assertMinutes(Duration ttl, int minutes) {
    assertThat(ttl).isBetween(Duration.ofSeconds(minutes * 30L), Duration.ofMinutes(minutes));
  }

  private Product find(long key, Object tags, Product result) {
    return one.find(key, tags, Mono.justOrEmpty(result)).block();
  }

  @Test
  void aFixedTtlHoldsForTheMethodsValuesAndItsEmptyResults() {
    one.brief(id, old);
    one.brief(id + 1, null);
    find(id + 2, null, old);

    assertMinutes(ttl("shop", id), 3);
    assertMinutes(ttl("shop", id + 1), 3);
    assertMinutes(ttl("shop", id + 2), 10);
    assertThat(two.find(id, null, Mono.empty()).block()).isEqualTo(old);
  }

  @Test
  void aTtlMayComeFromTheResultOrAnArgument() {
    one.byResult(id, "90m").block();
    one.byResult(id + 1, null).block();
    one.save(id, Duration.ofMinutes(40), old);
    one.save(id + 1, Instant.now().plus(Duration.ofMinutes(200)), old);
    one.save(id + 2, null, old);

    assertMinutes(ttl("terms", id), 90);
    assertMinutes(ttl("terms", id + 1), 10);
    assertMinutes(ttl("shop", id), 40);
    assertMinutes(ttl("shop", id + 1), 200);
    assertMinutes(ttl("shop", id + 2), 10);
  }

  @Test
  void aTimeThatHasPassedExpiresTheEntry() {
    one.save(id, Instant.EPOCH, old);

    await().until(() -> fresh.equals(find(id, null, fresh)));
  }

  @Test
  void aValueOfAnotherKindIsRefusedAsATtlOrTag() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> one.save(id, 30, old))
        .withMessageContaining("a ttl must be a Duration");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> one.evict(old))
        .withMessageContaining("a tag must be a string");
  }

  @Test
  void anEvictionByTagReachesValuesPutsAndEmptyResultsAndNothingElse() {
    find(id, List.of(id, "other"), old);
    find(id + 1, new long[] {id}, null);
    find(id + 2, "spared", old);
    one.save(id + 3, null, new Product(0, String.valueOf(id)));

    two.evict(id);
    two.evict("spared");

    assertThat(find(id, null, fresh)).isEqualTo(fresh);
    assertThat(find(id + 1, null, fresh)).isEqualTo(fresh);
    assertThat(find(id + 2, null, fresh)).isEqualTo(old);
    assertThat(find(id + 3, null, fresh)).isEqualTo(fresh);
  }

  @Test
  void itCombinesWithAnEvictionByKey() {
    find(id, null, old);
    find(id + 1, null, fresh);
    find(id + 2, null, fresh);

    two.evictWithItsKind(id + 1, old).block();

    assertThat(find(id, null, null)).isNull();
    assertThat(find(id + 1, null, null)).isNull();
    assertThat(find(id + 2, null, null)).isEqualTo(fresh);
  }

  @Test
  void aLoadOvertakenByAnEvictionOfItsTagIsNotStored() {
    Sinks.One<Product> database = Sinks.one();
    CompletableFuture<Product> overtaken = one.find(id, null, database.asMono()).toFuture();
    await().until(() -> database.currentSubscriberCount() > 0);

    two.evict(old.name());
    database.tryEmitValue(old).orThrow();
    overtaken.join();

    assertThat(find(id, null, fresh)).isEqualTo(fresh);
  }

  @Test
  void anotherCacheManagerClearsTheCacheInstead() {
    Apps.runner(Shop.class, ConcurrentMapCacheManager.class)
        .run(app -> {
          Shop shop = app.getBean(Shop.class);
          shop.brief(id, old);
          assertThat(shop.brief(id, fresh)).isEqualTo(old);

          shop.evict("any");

          assertThat(shop.brief(id, fresh)).isEqualTo(fresh);
        });
  }

  static class TaggedBean {
    @Bean
    ReactiveCache<Long, Product> shopCache(RekindleCaches caches) {
      return caches
          .cache("shop", Long.class, Product.class)
          .neverExpire()
          .tags((key, _) -> List.of("key " + key))
          .build();
    }
  }

  @Test
  void aMethodsTagsAreAddedToThoseOfACacheBean() {
    Apps.runner(Shop.class, TaggedBean.class)
        .run(app -> {
          Shop shop = app.getBean(Shop.class);
          for (String tag : List.of("key " + id, old.name())) {
            shop.save(id, null, old);
            shop.evict(tag);
            assertThat(shop.brief(id, fresh)).isEqualTo(fresh);
          }
        });
  }

  static class UntaggedBean {
    @Bean
    ReactiveCache<Long, Product> shopCache(RekindleCaches caches) {
      return caches.cache("shop", Long.class, Product.class).neverExpire().build();
    }
  }

  public static class StoresNothing {
    @CacheEntry(ttl = "1m")
    public void run() {}
  }

  @Test
  void whatCannotWorkStopsStartUp() {
    assertRefused(Apps.runner(Shop.class, UntaggedBean.class), "build it with tags(...)");
    assertRefused(Apps.runner(StoresNothing.class), "StoresNothing.run", "needs @Cacheable");
    assertRefused(Apps.runner(Shop.class).withPropertyValues("shop.ttl=60"), "needs a unit");
    assertRefused(Apps.runner(Shop.class).withPropertyValues("shop.ttl=0s"), "must be positive");
  }
}
