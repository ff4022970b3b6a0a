package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.domain.Limit;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Range;
import org.springframework.data.domain.ScrollPosition;
import org.springframework.data.domain.Sort;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metrics;
import org.springframework.data.geo.Point;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;

/** Keys as applications have them, through annotations, beans and the {@code Cache} interface. */
class SpringKeysTest {
  private static final String PREFIX = Apps.newPrefix();
  private static final ConfigurableApplicationContext WITH_BEANS =
      Apps.start(PREFIX, Shop.class, Beans.class);
  private static final ConfigurableApplicationContext WITHOUT_BEANS =
      Apps.start(PREFIX, Shop.class);

  enum Color {
    ALL
  }

  enum Size {
    ALL
  }

  record Sku(String brand, int number) {}

  public static class Shop {
    @Cacheable(cacheNames = "any", key = "#key")
    public String any(Object key, String result) {
      return result;
    }

    @Cacheable(cacheNames = "pages", key = "#page")
    public String page(Pageable page, String result) {
      return result;
    }

    @CacheEvict("skus")
    public void drop(Sku sku) {}
  }

  static class Beans {
    @Bean
    ReactiveCache<Pageable, String> pages(RekindleCaches caches) {
      return caches.cache("pages", Pageable.class, String.class).neverExpire().build();
    }

    @Bean
    ReactiveCache<Sku, String> skus(RekindleCaches caches) {
      return caches.cache("skus", Sku.class, String.class).neverExpire().build();
    }
  }

  @AfterAll
  static void stop() {
    WITH_BEANS.close();
    WITHOUT_BEANS.close();
  }

  private static List<Object> differentKeys() {
    // The same wall-clock time, twice, in Berlin.
    Instant repeated = Instant.parse("2027-10-31T00:30:00Z");
    return List.of(
        Color.ALL,
        Size.ALL,
        Timestamp.from(repeated),
        Timestamp.from(repeated.plusSeconds(3600)),
        Pageable.unpaged(),
        Pageable.unpaged(Sort.by("a")),
        PageRequest.of(0, 10),
        PageRequest.of(0, 10, Sort.by(Sort.Order.asc("a").nullsLast())),
        PageRequest.of(0, 10, Sort.by(Sort.Order.asc("a").ignoreCase())),
        Sort.unsorted(),
        Limit.of(3),
        Limit.unlimited(),
        Range.closed(1, 2),
        Range.open(1, 2),
        ScrollPosition.offset(4),
        ScrollPosition.keyset(),
        new Point(1, 2),
        new Distance(1, Metrics.MILES),
        HttpMethod.GET,
        MediaType.parseMediaType("text/plain;charset=UTF-8"),
        List.of(new SimpleKey("a", "b")),
        List.of(new SimpleKey("a,b")));
  }

  @Test
  void equalKeysShareAnEntryOnAnyInstanceAndDifferentOnesNever() {
    List<Object> keys = differentKeys();
    keys.forEach(key -> WITH_BEANS.getBean(Shop.class).any(key, "entry " + keys.indexOf(key)));

    for (Object key : differentKeys()) {
      assertThat(WITHOUT_BEANS.getBean(Shop.class).any(key, "missed " + key))
          .isEqualTo("entry " + keys.indexOf(key));
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void aBeansEvictionReachesAnAnnotationsEntryOnAnInstanceWithoutTheBean() {
    Shop shop = WITHOUT_BEANS.getBean(Shop.class);
    shop.page(Pageable.unpaged(), "old");
    assertThat(shop.page(Pageable.unpaged(), "new")).isEqualTo("old");

    WITH_BEANS.getBean("pages", ReactiveCache.class).invalidate(Pageable.unpaged()).block();

    assertThat(shop.page(Pageable.unpaged(), "new")).isEqualTo("new");
  }

  @Test
  @SuppressWarnings("unchecked")
  void everyEvictionReachesABeansEntry() {
    ReactiveCache<Sku, String> skus = WITH_BEANS.getBean("skus", ReactiveCache.class);
    Sku sku = new Sku("a:b", 7);
    for (ConfigurableApplicationContext app : List.of(WITH_BEANS, WITHOUT_BEANS)) {
      for (Runnable eviction :
          List.<Runnable>of(
              () -> app.getBean(Shop.class).drop(sku),
              () -> app.getBean(CacheManager.class).getCache("skus").evict(sku))) {
        skus.put(sku, "old").block();

        eviction.run();

        assertThat(skus.get(sku).block()).isNull();
      }
    }
  }
}
