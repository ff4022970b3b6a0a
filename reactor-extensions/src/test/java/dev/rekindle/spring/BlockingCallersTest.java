package dev.rekindle.spring;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;

import dev.rekindle.spring.Apps.Product;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ApplicationContext;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/**
 * Spring MVC with a virtual thread for each request. The requests go straight to the dispatcher
 * servlet, because 20,000 sockets are more than many machines allow a process.
 */
class BlockingCallersTest {
  private static final int CALLERS = 10_000;
  private static final int KEYS = 100;

  /** Answers no query until every caller has arrived, so that they all meet a cold cache. */
  static class Database {
    final CountDownLatch arrivals = new CountDownLatch(CALLERS);
    final Queue<Long> queries = new ConcurrentLinkedQueue<>();

    Product find(long id) throws InterruptedException {
      queries.add(id);
      assertThat(arrivals.await(2, MINUTES)).as("every caller arrived").isTrue();
      return new Product(id, "product " + id);
    }
  }

  static class Products {
    @Cacheable(cacheNames = "products", key = "#id")
    public Product find(long id, Database database) throws InterruptedException {
      return database.find(id);
    }

    @Cacheable(cacheNames = "products", key = "#id", sync = true)
    public Product findInSync(long id, Database database) throws InterruptedException {
      return database.find(id);
    }
  }

  @RestController
  record ProductController(Products products, Database database, boolean sync) {
    @GetMapping("/products/{id}")
    String name(@PathVariable long id) throws InterruptedException {
      assertThat(Thread.currentThread().isVirtual()).isTrue();
      database.arrivals.countDown();
      return (sync ? products.findInSync(id, database) : products.find(id, database)).name();
    }
  }

  @ParameterizedTest(name = "sync = {0}")
  @ValueSource(booleans = {false, true})
  void tenThousandCallersOnTwoInstancesGetOneLoadAKey(boolean sync) {
    Database database = new Database();
    var application =
        Apps.runner(Products.class)
            .withPropertyValues(
                "rekindle.caches.products.ttl=1h",
                "rekindle.caches.products.lease-time=2m",
                "rekindle.caches.products.load-timeout=2m");

    application.run(first ->
        application.run(second ->
            requestAll(List.of(mvc(first, database, sync), mvc(second, database, sync)))));

    assertThat(database.queries)
        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, KEYS).boxed().toList());
  }

  private static MockMvc mvc(ApplicationContext instance, Database database, boolean sync) {
    return MockMvcBuilders.standaloneSetup(
            new ProductController(instance.getBean(Products.class), database, sync))
        .build();
  }

  private static void requestAll(List<MockMvc> instances) throws Exception {
    List<Callable<String>> requests =
        IntStream.range(0, CALLERS)
            .mapToObj(caller -> request(instances.get(caller / KEYS % 2), caller % KEYS))
            .toList();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<String>> answers = threads.invokeAll(requests);
      for (int caller = 0; caller < CALLERS; caller++) {
        assertThat(answers.get(caller).get()).isEqualTo("product " + caller % KEYS);
      }
    }
  }

  private static Callable<String> request(MockMvc instance, long id) {
    return () ->
        instance.perform(get("/products/{id}", id)).andReturn().getResponse().getContentAsString();
  }
}
