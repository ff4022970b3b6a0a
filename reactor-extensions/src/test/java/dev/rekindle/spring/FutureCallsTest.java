package dev.rekindle.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.context.ContextRegistry;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Where a method that returns a future is called and completed, on two instances. */
class FutureCallsTest {
  private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
  private static final String PREFIX = Apps.newPrefix();
  private static final ConfigurableApplicationContext ONE = Apps.start(PREFIX, Bodies.class);
  private static final ConfigurableApplicationContext TWO = Apps.start(PREFIX, Bodies.class);

  private final Bodies one = ONE.getBean(Bodies.class);
  private final Bodies two = TWO.getBean(Bodies.class);
  private final long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2);
  private final CompletableFuture<String> database = new CompletableFuture<>();
  private final AtomicInteger calls = new AtomicInteger();

  @AfterAll
  static void stop() {
    ONE.close();
    TWO.close();
  }

  private CompletableFuture<String> query() {
    calls.incrementAndGet();
    return database;
  }

  private static <T> T onEventLoop(Supplier<T> call) {
    return Mono.fromSupplier(call).subscribeOn(Schedulers.parallel()).block();
  }

  @Test
  void theMethodRunsOnItsCallersThread() {
    Supplier<CompletableFuture<String>> body = () -> completedFuture(TENANT.orElse("default"));
    ScopedValue.where(TENANT, "acme")
        .run(() -> {
          assertThat(one.findLater(id, body).join()).isEqualTo("acme");
          assertThat(one.saveLater(id + 1, body).join()).isEqualTo("acme");
        });

    assertThat(two.findLater(id, body).join()).isEqualTo("acme");
    assertThat(two.findLater(id + 1, body).join()).isEqualTo("acme");
  }

  @Test
  void aCallerWaitsNeitherForItsOwnLoadNorForAnothers() {
    List<CompletableFuture<String>> results =
        List.of(
            one.findLater(id, this::query),
            one.findLater(id, this::query),
            two.findLater(id, this::query));

    database.complete("shared");

    assertThat(results).map(CompletableFuture::join).containsOnly("shared");
    assertThat(calls).hasValue(1);
  }

  @Test
  void aCallerThatHasLeftNeverFillsTheCacheWithoutItsContext() {
    CompletableFuture<String> failing = one.findLater(id, this::query);
    CompletableFuture<String> waiting =
        ScopedValue.where(TENANT, "acme")
            .call(() -> two.findLater(id, () -> completedFuture(TENANT.orElse("default"))));

    database.completeExceptionally(new IOException());

    assertThatThrownBy(failing::join).hasCauseInstanceOf(IOException.class);
    assertThat(waiting.join()).isNotNull();
    assertThat(one.findLater(id, () -> completedFuture("acme")).join()).isEqualTo("acme");
  }

  @Test
  void whatIsChainedToTheFutureMayBlockOnTheCache() {
    CompletableFuture<String> chained =
        one.findLater(id, this::query)
            .thenApply(first -> first + one.findLater(id + 1, () -> completedFuture("b")).join());

    CompletableFuture.runAsync(() -> database.complete("a")).join();

    assertThat(chained.join()).isEqualTo("ab");
  }

  @Test
  void cancellingLeavesTheMethodsOwnFutureToTheOthers() {
    CompletableFuture<String> first = one.findLater(id, this::query);
    CompletableFuture<String> second = one.findLater(id, this::query);

    first.cancel(true);
    database.complete("kept");

    assertThat(second.join()).isEqualTo("kept");
  }

  @Test
  void fromAnEventLoopAnyNumberOfMethodsBlockAtOnce() {
    int keys = 1_000;
    CountDownLatch all = new CountDownLatch(keys);
    Supplier<CompletableFuture<String>> body =
        () -> {
          all.countDown();
          try {
            all.await();
            return completedFuture("virtual: " + Thread.currentThread().isVirtual());
          } catch (InterruptedException e) {
            return CompletableFuture.failedFuture(e);
          }
        };

    List<CompletableFuture<String>> results =
        onEventLoop(
            () -> LongStream.range(0, keys).mapToObj(i -> one.findLater(id + i, body)).toList());

    assertThat(results).map(CompletableFuture::join).containsOnly("virtual: true");
  }

  @Test
  void fromAnEventLoopRegisteredThreadLocalsFollowTheMethod() {
    ThreadLocal<String> tenant = new ThreadLocal<>();
    ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", tenant);
    try {
      CompletableFuture<String> result =
          onEventLoop(() -> {
            tenant.set("acme");
            try {
              return one.findLater(id, () -> completedFuture(tenant.get()));
            } finally {
              tenant.remove();
            }
          });

      assertThat(result.join()).isEqualTo("acme");
    } finally {
      ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
    }
  }
}
