package dev.rekindle.spring;

import static dev.rekindle.spring.Bodies.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.RekindleException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.core.task.TaskDecorator;
import reactor.core.publisher.Mono;

/** A blocking method keeps its caller's thread, whatever happens to that thread or to its load. */
class BlockingCallsTest {
  private static final ScopedValue<String> TENANT = ScopedValue.newInstance();

  private final ApplicationContextRunner runner = Apps.runner(Bodies.class);
  private final ApplicationContextRunner revalidating =
      runner.withPropertyValues("rekindle.caches.texts.revalidate-every=1ms");
  private final CountDownLatch entered = new CountDownLatch(1);
  private final CountDownLatch released = new CountDownLatch(1);

  /** A call on a thread of its own. */
  private record Caller(Thread thread, FutureTask<String> result) {
    static Caller of(Callable<String> call) {
      FutureTask<String> result = new FutureTask<>(call);
      return new Caller(Thread.startVirtualThread(result), result);
    }
  }

  private String held(String result) throws InterruptedException {
    entered.countDown();
    released.await();
    return result;
  }

  /** Calls until a call has started a refresh, and returns what that one got. */
  private String untilRefreshing(Callable<String> call) throws Exception {
    String result;
    do {
      result = ScopedValue.where(TENANT, "acme").call(call::call);
    } while (entered.getCount() > 0);
    return result;
  }

  @Test
  void oneCallerRefreshesOnItsOwnThreadWhileTheOthersAreServed() {
    revalidating.run(app -> {
      Bodies bodies = app.getBean(Bodies.class);
      bodies.find(1, () -> "old");
      Caller refreshing =
          Caller.of(
              () -> untilRefreshing(() -> bodies.find(1, () -> held(TENANT.orElse("default")))));
      entered.await();

      assertThat(bodies.find(1, () -> "other")).isEqualTo("old");
      released.countDown();
      assertThat(refreshing.result().get()).isEqualTo("acme");
    });
  }

  @Test
  void withATaskDecoratorTheRefreshRunsInTheBackgroundWithTheCallersContext() {
    TaskDecorator carryTenant =
        task -> {
          String tenant = TENANT.orElse("nobody");
          return () -> ScopedValue.where(TENANT, tenant).run(task);
        };
    revalidating
        .withBean("rekindleTaskDecorator", TaskDecorator.class, () -> carryTenant)
        .run(app -> {
          Bodies bodies = app.getBean(Bodies.class);
          bodies.find(1, () -> "old");

          assertThat(untilRefreshing(() -> bodies.find(1, () -> held(TENANT.orElse("default")))))
              .isEqualTo("old");
          released.countDown();
          var cache = app.getBean(CacheManager.class).getCache("texts");
          await().until(() -> "acme".equals(cache.get(1L, String.class)));
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whenTheLoadingCallerIsInterruptedAnotherTakesOver(boolean wrapsTheException) {
    runner.run(app -> {
      Bodies bodies = app.getBean(Bodies.class);
      Callable<String> wrapping =
          () -> {
            try {
              return held("never");
            } catch (InterruptedException e) {
              throw new IOException(e);
            }
          };
      Caller loading =
          Caller.of(() -> bodies.find(1, wrapsTheException ? wrapping : () -> held("never")));
      entered.await();
      AtomicInteger loads = new AtomicInteger();
      List<Caller> waiters =
          Stream.generate(
                  () -> Caller.of(() -> bodies.find(1, () -> "load " + loads.incrementAndGet())))
              .limit(100)
              .toList();
      await().until(() -> stats(app).coalesced() == 100);

      loading.thread().interrupt();

      assertThatThrownBy(loading.result()::get)
          .hasCauseInstanceOf(wrapsTheException ? IOException.class : InterruptedException.class);
      for (Caller waiter : waiters) {
        assertThat(waiter.result().get()).isEqualTo("load 1");
      }
    });
  }

  @Test
  void anInterruptedWaiterLeavesWithoutRunningItsMethod() {
    runner.run(app -> {
      Bodies bodies = app.getBean(Bodies.class);
      Caller loading = Caller.of(() -> bodies.find(1, () -> held("first")));
      entered.await();
      Caller waiter = Caller.of(() -> bodies.find(1, () -> "second"));
      await().until(() -> stats(app).coalesced() == 1);
      await().until(() -> waiter.thread().getState() == Thread.State.WAITING);

      waiter.thread().interrupt();

      assertThatThrownBy(waiter.result()::get).hasCauseInstanceOf(RekindleException.class);
      released.countDown();
      assertThat(loading.result().get()).isEqualTo("first");
    });
  }

  @Test
  void aSetInterruptFlagFailsNoCallAndIsKept() {
    runner.run(app -> {
      Bodies bodies = app.getBean(Bodies.class);
      Thread caller = Thread.currentThread();
      Callable<String> body =
          () -> caller.equals(Thread.currentThread()) + ", " + caller.isInterrupted();
      List<String> results;
      boolean kept;
      try {
        caller.interrupt();
        String saved = bodies.save(1, body);
        String hit = bodies.find(1, () -> "miss");
        bodies.delete(1);
        results = List.of(saved, hit, bodies.find(1, () -> body.call() + ", again"));
      } finally {
        kept = Thread.interrupted();
      }

      assertThat(results).containsExactly("true, true", "true, true", "true, true, again");
      assertThat(kept).isTrue();
    });
  }

  @Test
  void aMethodThatOutlastsTheLoadTimeoutFailsOnlyThoseWhoWaitForIt() {
    runner
        .withPropertyValues("rekindle.caches.texts.load-timeout=2s")
        .run(app -> {
          Bodies bodies = app.getBean(Bodies.class);
          Caller slow = Caller.of(() -> bodies.find(1, () -> held("slow")));
          CompletableFuture<String> database = new CompletableFuture<>();
          CompletableFuture<String> slowFuture = bodies.findLater(2, () -> database);
          entered.await();

          for (long id : new long[] {1, 2}) {
            assertThatThrownBy(() -> bodies.findReactively(id, Mono.never()).block())
                .isInstanceOf(LoadTimeoutException.class);
          }
          released.countDown();
          database.complete("later");

          assertThat(slow.result().get()).isEqualTo("slow");
          assertThat(slowFuture.get()).isEqualTo("later");
        });
  }

  @Test
  void aBlockingFacadeMayShareItsKeyWithTheReactiveMethodThatItCalls() {
    runner.run(app -> {
      Bodies bodies = app.getBean(Bodies.class);
      Mono<String> inner = Mono.just("inner");

      assertThat(
              bodies.find(1, () -> bodies.findReactively(1, inner).block(Duration.ofSeconds(20))))
          .isEqualTo("inner");
      assertThat(bodies.find(1, () -> "miss")).isEqualTo("inner");
    });
  }
}
