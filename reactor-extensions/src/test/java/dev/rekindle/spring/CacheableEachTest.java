package dev.rekindle.spring;

import static dev.rekindle.spring.Apps.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.spring.Apps.Product;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Methods that take many ids. The database has a row for each positive one. */
class CacheableEachTest {
  private final ApplicationContextRunner runner = Apps.runner(Catalog.class);
  private final List<List<Long>> queries = new CopyOnWriteArrayList<>();

  @CacheConfig(cacheNames = "products")
  public static class Catalog {
    @CacheableEach(key = "#ids", id = "#result.id")
    @CacheEntry(tags = {"#result.name", "'id ' + #ids"})
    public List<Product> list(List<Long> ids, Function<Collection<Long>, List<Product>> body) {
      return body.apply(ids);
    }

    @CacheableEach(key = "#ids")
    public Mono<Map<Long, Product>> map(
        Set<Long> ids, Function<Collection<Long>, List<Product>> body) {
      return Flux.fromIterable(body.apply(ids)).collectMap(Product::id);
    }

    @CacheableEach(key = "#ids", id = "#result.id")
    public Flux<Product> flux(
        Collection<Long> ids, Function<Collection<Long>, List<Product>> body) {
      return Flux.fromIterable(body.apply(ids));
    }

    @CacheableEach(key = "#ids", id = "#result.id")
    public CompletableFuture<List<Product>> later(
        List<Long> ids, Function<Collection<Long>, CompletableFuture<List<Product>>> body) {
      return body.apply(ids);
    }

    @CacheableEach(cacheNames = "names", id = "#result.id")
    public Set<Product> translated(String language, List<Integer> ids) {
      return ids.stream().map(id -> new Product(id, language)).collect(Collectors.toSet());
    }

    @Cacheable("names")
    public Product translatedOne(String language, int id) {
      return new Product(id, "miss");
    }

    @Cacheable(key = "#id")
    public Mono<Product> find(long id, Mono<Product> body) {
      return body;
    }

    @CacheEvict
    public void delete(long id) {}

    @CacheEvictTagged(tags = "#tag")
    public void deleteTagged(String tag) {}
  }

  private static Product row(long id) {
    return new Product(id, "row " + id);
  }

  /** Answers in its own order, as a database does. */
  private List<Product> query(Collection<Long> ids) {
    queries.add(ids.stream().sorted().toList());
    return ids.stream().filter(id -> id > 0).sorted().map(CacheableEachTest::row).toList();
  }

  @Test
  void theMethodIsCalledOnceWithOnlyTheMissingIds() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);
      catalog.find(2, Mono.just(row(2))).block();

      assertThat(catalog.list(List.of(3L, -1L, 2L, 1L, 3L), this::query))
          .containsExactly(row(3), row(2), row(1));
      assertThat(catalog.map(Set.of(-1L, 1L, 4L), this::query).block())
          .isEqualTo(Map.of(1L, row(1), 4L, row(4)));
      catalog.delete(3);
      assertThat(catalog.flux(List.of(5L, 4L, 3L), this::query).toIterable())
          .containsExactly(row(5), row(4), row(3));
      assertThat(catalog.list(List.of(5L, -1L), this::query)).containsExactly(row(5));
      assertThat(catalog.list(List.of(), this::query)).isEmpty();

      assertThat(queries).containsExactly(List.of(-1L, 1L, 3L), List.of(4L), List.of(3L, 5L));
      assertThat(catalog.find(5, Mono.empty()).block()).isEqualTo(row(5));
    });
  }

  @Test
  void aBlockingMethodOnAnEventLoopRunsUncachedWithTheSameOrderAndErrors() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);
      RuntimeException down = new IllegalStateException("the database is down");
      Function<Function<Collection<Long>, List<Product>>, Mono<List<Product>>> call =
          body ->
              Mono.fromSupplier(() -> catalog.list(List.of(3L, -1L, 1L, 3L), body))
                  .subscribeOn(Schedulers.parallel());

      assertThat(call.apply(this::query).block()).containsExactly(row(3), row(1));
      assertThatThrownBy(() ->
              call.apply(
                      _ -> {
                        throw down;
                      })
                  .block())
          .isSameAs(down);
    });
  }

  @Test
  void theOtherArgumentsArePartOfEachKey() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);
      catalog.translated("de", List.of(1, 2));

      assertThat(catalog.translated("fr", List.of(1))).containsExactly(new Product(1, "fr"));
      assertThat(catalog.translatedOne("de", 2)).isEqualTo(new Product(2, "de"));
    });
  }

  @Test
  void overlappingCallsLoadEachIdOnce() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);
      CompletableFuture<Void> database = new CompletableFuture<>();
      Function<Collection<Long>, CompletableFuture<List<Product>>> slow =
          ids -> {
            List<Product> rows = query(ids);
            return database.thenApply(_ -> rows);
          };
      var first = catalog.later(List.of(1L, 2L), slow);
      var second = catalog.later(List.of(2L, 3L), slow);
      var third = catalog.later(List.of(3L, 1L), slow);

      database.complete(null);

      assertThat(first.get()).containsExactly(row(1), row(2));
      assertThat(second.get()).containsExactly(row(2), row(3));
      assertThat(third.get()).containsExactly(row(3), row(1));
      assertThat(queries).containsExactly(List.of(1L, 2L), List.of(3L));
    });
  }

  @Test
  void aCallWhoseSharedLoadIsOvertakenKeepsTheOrderOfItsIds() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);
      CompletableFuture<List<Product>> database = new CompletableFuture<>();
      var first = catalog.later(List.of(1L, 2L), _ -> database);
      var second =
          catalog.later(List.of(2L, 1L), ids -> CompletableFuture.completedFuture(query(ids)));

      catalog.delete(1);
      database.complete(List.of(row(1), row(2)));

      assertThat(first.get()).containsExactly(row(1), row(2));
      assertThat(second.get()).containsExactly(row(2), row(1));
    });
  }

  @Test
  void eachEntryHasItsOwnTags() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);
      List<Long> ids = List.of(-2L, -1L, 1L, 2L);
      catalog.list(ids, this::query);

      catalog.deleteTagged("row 1");
      catalog.deleteTagged("id -1");
      catalog.list(ids, this::query);

      assertThat(queries).containsExactly(ids, List.of(-1L, 1L));
    });
  }

  @Test
  void aBlockingMethodIsRefreshedOnItsCallersThread() {
    runner
        .withPropertyValues("rekindle.caches.products.revalidate-every=1ms")
        .run(app -> {
          Catalog catalog = app.getBean(Catalog.class);
          List<Thread> threads = new CopyOnWriteArrayList<>();
          while (threads.size() < 3) {
            catalog.list(
                List.of(1L, 2L),
                ids -> {
                  threads.add(Thread.currentThread());
                  return query(ids);
                });
          }

          assertThat(threads).containsOnly(Thread.currentThread());
        });
  }

  @Test
  void aMethodThatOutlastsTheLoadTimeoutStillAnswersItsCaller() {
    runner
        .withPropertyValues("rekindle.caches.products.load-timeout=2s")
        .run(app -> {
          Catalog catalog = app.getBean(Catalog.class);
          await()
              .ignoreExceptions()
              .until(() -> catalog.find(1, Mono.just(row(1))).block() != null);
          CompletableFuture<List<Product>> database = new CompletableFuture<>();
          var slow = catalog.later(List.of(1L, 2L), _ -> database);
          assertThatThrownBy(() -> catalog.find(2, Mono.never()).block())
              .isInstanceOf(LoadTimeoutException.class);

          database.complete(List.of(row(2)));

          assertThat(slow.get()).containsExactly(row(1), row(2));
        });
  }

  @Test
  void aResultThatDoesNotFitTheIdsIsRefusedAndNotRemembered() {
    runner.run(app -> {
      Catalog catalog = app.getBean(Catalog.class);

      assertThatIllegalStateException()
          .isThrownBy(() -> catalog.list(List.of(1L), _ -> List.of(row(2))))
          .withMessageContaining("none that it was asked for");
      assertThatIllegalStateException()
          .isThrownBy(() -> catalog.list(List.of(1L), _ -> List.of(row(1), new Product(1, "twin"))))
          .withMessageContaining("two values for one id");
      assertThat(catalog.list(List.of(1L), this::query)).containsExactly(row(1));
    });
  }

  @Test
  void anotherCacheManagerCachesNothing() {
    runner
        .withUserConfiguration(ConcurrentMapCacheManager.class)
        .run(app -> {
          app.getBean(Catalog.class).list(List.of(1L), this::query);
          app.getBean(Catalog.class).list(List.of(1L), this::query);

          assertThat(queries).hasSize(2);
        });
  }

  public static class NoIds {
    @CacheableEach(cacheNames = "products")
    public Map<Long, Product> find(long id) {
      return Map.of();
    }
  }

  public static class NoIdOfAValue {
    @CacheableEach(cacheNames = "products")
    public List<Product> find(List<Long> ids) {
      return List.of();
    }
  }

  public static class OneValue {
    @CacheableEach(cacheNames = "products")
    public Product find(List<Long> ids) {
      return row(1);
    }
  }

  public static class Combined {
    @CacheableEach(cacheNames = "products")
    @CacheEvict("others")
    public Map<Long, Product> find(List<Long> ids) {
      return Map.of();
    }
  }

  @Test
  void aSignatureThatCannotWorkStopsStartUp() {
    assertRefused(Apps.runner(NoIds.class), "NoIds.find", "exactly one List");
    assertRefused(Apps.runner(NoIdOfAValue.class), "each value's id");
    assertRefused(Apps.runner(OneValue.class), "as the result");
    assertRefused(Apps.runner(Combined.class), "cannot be combined");
  }
}
