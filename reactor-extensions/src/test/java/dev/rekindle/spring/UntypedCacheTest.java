package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.rekindle.Codec;
import dev.rekindle.Rekindle;
import dev.rekindle.spring.Apps.Product;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.unit.DataSize;

/** Spring's {@code Cache} interface, which carries no types, and methods that share a cache. */
class UntypedCacheTest {
  private static final String PREFIX = Apps.newPrefix();
  private static final ConfigurableApplicationContext ONE = Apps.start(PREFIX, Shop.class);
  private static final ConfigurableApplicationContext TWO = Apps.start(PREFIX, Shop.class);
  private static final ConfigurableApplicationContext WITHOUT_METHODS = Apps.start(PREFIX);

  private final String key = UUID.randomUUID().toString();
  private final Product chair = new Product(1, "chair");
  private final Product table = new Product(2, "table");
  private final Shop shop = ONE.getBean(Shop.class);

  static class Billing {
    record Account(String id) {}
  }

  static class Login {
    record Account(String id) {}
  }

  public static class Shop {
    @Cacheable(cacheNames = "mixed", key = "#key")
    public Product product(String key, Product result) {
      return result;
    }

    @Cacheable(cacheNames = "mixed", key = "#key")
    public List<Product> products(String key, List<Product> result) {
      return result;
    }

    @Cacheable(cacheNames = "mixed", key = "#key")
    public Billing.Account billing(String key, String id) {
      return new Billing.Account(id);
    }

    @Cacheable(cacheNames = "mixed", key = "#key")
    public Login.Account login(String key, String id) {
      return new Login.Account(id);
    }
  }

  @AfterAll
  static void stop() {
    List.of(ONE, TWO, WITHOUT_METHODS).forEach(ConfigurableApplicationContext::close);
  }

  private static Cache cache(ConfigurableApplicationContext app, String name) {
    return app.getBean(CacheManager.class).getCache(name);
  }

  @Test
  void anotherInstanceReadsWhateverWasPutByHand() {
    List<Object> values =
        List.of(
            "text",
            7L,
            chair,
            new ArrayList<>(List.of(chair, table)),
            new HashMap<>(Map.of(1, List.of(2L))));
    values.forEach(value -> cache(ONE, "manual").put(List.of(key, value), value));

    for (Object value : values) {
      assertThat(cache(WITHOUT_METHODS, "manual").get(List.of(key, value)).get())
          .isEqualTo(value)
          .hasSameClassAs(value);
    }
  }

  @Test
  void getReadsTheEntriesOfEveryMethod() {
    shop.product(key + 1, chair);
    shop.products(key + 2, List.of(table));

    assertThat(cache(TWO, "mixed").get(key + 1).get()).isEqualTo(chair);
    assertThat(cache(TWO, "mixed").get(key + 2).get()).isEqualTo(List.of(table));
    assertThat(cache(TWO, "mixed").get(key + 1, () -> table)).isEqualTo(chair);
    assertThat(cache(WITHOUT_METHODS, "mixed").get(key + 1, Product.class)).isEqualTo(chair);
    assertThatIllegalStateException()
        .isThrownBy(() -> cache(TWO, "mixed").get(key + 1, String.class))
        .withMessageContainingAll("Product", "String")
        .withMessageNotContaining("chair");
  }

  @Test
  void aMethodHitsWhatWasPutByHandOnlyIfThatIsOfItsType() {
    cache(WITHOUT_METHODS, "mixed").put(key, new ArrayList<>(List.of(chair)));
    assertThat(shop.products(key, List.of(table))).containsExactly(chair);

    cache(WITHOUT_METHODS, "mixed").put(key, new ArrayList<>(List.of("text")));
    assertThat(shop.products(key, List.of(table))).containsExactly(table);
  }

  @Test
  void aClassFromOutsideTheApplicationIsKeptUnderItsOwnType() {
    DataSize size = DataSize.ofBytes(7);

    cache(ONE, "foreign").put(key, size);

    assertThat(cache(ONE, "foreign").get(key).get()).isEqualTo(size);
    assertThat(cache(TWO, "foreign").get(key, DataSize.class)).isEqualTo(size);
  }

  @Test
  void returnTypesWithOneSimpleNameNeverReadEachOthersEntries() {
    shop.billing(key, "billing");

    assertThat(TWO.getBean(Shop.class).billing(key, "other").id()).isEqualTo("billing");
    assertThat(shop.login(key, "login").id()).isEqualTo("login");
  }

  @Test
  void entriesOfTheFirstVersionAreHitsUnlessTwoTypesCouldHaveWrittenThem() {
    storeAsTheFirstVersion("Product", key + 1, chair);
    storeAsTheFirstVersion("Account", key + 2, new Billing.Account("billing"));

    assertThat(shop.product(key + 1, table)).isEqualTo(chair);
    assertThat(cache(TWO, "mixed").get(key + 1).get()).isEqualTo(chair);
    assertThat(shop.login(key + 2, "login").id()).isEqualTo("login");
  }

  private static void storeAsTheFirstVersion(String simpleName, String key, Object value) {
    WITHOUT_METHODS
        .getBean(Rekindle.class)
        .cache("mixed", String.class, Codec.json(value.getClass()))
        .schemaVersion(simpleName.hashCode() & 0xFFFF)
        .ttl(Duration.ofHours(1))
        .build()
        .put(key, value)
        .block();
  }

  @Test
  void aFutureIsLoadedOnItsCallersThreadAndWhatFollowsItMayBlock() {
    Cache cache = cache(ONE, "manual");
    ScopedValue<String> tenant = ScopedValue.newInstance();

    CompletableFuture<String> loaded =
        ScopedValue.where(tenant, "acme")
            .call(() -> cache.retrieve(key, () -> CompletableFuture.completedFuture(tenant.get())));

    assertThat(loaded.join()).isEqualTo("acme");
    assertThat(cache.retrieve(key).thenApply(_ -> cache.get(key, String.class)).join())
        .isEqualTo("acme");
  }

  @Test
  void nullIsAValueLikeAnyOther() {
    Cache cache = cache(ONE, "mixed");
    cache.put(key + 1, chair);
    cache.put(key + 1, null);
    shop.product(key + 2, null);
    assertThat(cache.putIfAbsent(key + 3, null)).isNull();

    for (int i = 1; i <= 3; i++) {
      assertThat(cache(TWO, "mixed").get(key + i)).isEqualTo(new SimpleValueWrapper(null));
      assertThat(cache.retrieve(key + i).join()).isEqualTo(new SimpleValueWrapper(null));
      assertThat(shop.product(key + i, table)).isNull();
    }
    assertThat(cache.get(key)).isNull();
    cache.put(key, chair);
    assertThat(cache.putIfAbsent(key, null).get()).isEqualTo(chair);
    assertThat(cache.get(key).get()).isEqualTo(chair);
  }

  @Test
  void whereNullIsNotRememberedPuttingItEvicts() {
    Apps.runner()
        .withPropertyValues("spring.cache.redis.cache-null-values=false")
        .run(app -> {
          cache(app, "manual").put(key, "text");
          cache(app, "manual").put(key, null);

          assertThat(cache(app, "manual").get(key)).isNull();
        });
  }

  @Test
  void evictIfPresentSaysWhetherAValueHadBeenPut() {
    cache(ONE, "mixed").put(key, chair);

    assertThat(cache(TWO, "mixed").evictIfPresent(key)).isTrue();
    assertThat(cache(ONE, "mixed").evictIfPresent(key)).isFalse();
    assertThat(shop.product(key, table)).isEqualTo(table);
    cache(TWO, "mixed").evictIfPresent(key);
    assertThat(shop.product(key, chair)).isEqualTo(chair);
  }

  @Test
  void valuesKeepTheirClassesWhereMethodsStoreJson() {
    Apps.runner(Shop.class)
        .withPropertyValues("rekindle.codec=json")
        .run(app -> {
          cache(app, "mixed").put(key, chair);

          assertThat(cache(app, "mixed").get(key).get()).isEqualTo(chair);
          assertThat(app.getBean(Shop.class).product(key, table)).isEqualTo(chair);
        });
  }
}
