package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Blocking calls on threads that cannot wait for Redis. */
class EventLoopCallsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(25);

  private static <T> T onEventLoop(Callable<T> calls) {
    return Mono.fromCallable(calls).subscribeOn(Schedulers.parallel()).block();
  }

  @Test
  void aPutThatFollowsAClearIsKept() {
    Apps.runner(Bodies.class)
        .run(app -> {
          Cache cache = app.getBean(CacheManager.class).getCache("texts");
          for (int round = 0; round < 30; round++) {
            String value = "round " + round;
            onEventLoop(() -> {
              cache.clear();
              cache.put(1L, value);
              return null;
            });

            assertThat(cache.get(1L, String.class)).isEqualTo(value);
          }
        });
  }

  @Test
  void anySequenceOfWritesTakesEffectInOrderAndLaterReadsSeeIt() {
    Apps.runner(Bodies.class)
        .run(app -> {
          Bodies bodies = app.getBean(Bodies.class);
          Cache cache = app.getBean(CacheManager.class).getCache("texts");
          Random random = new Random(13);
          Map<Long, String> model = new HashMap<>();
          for (int round = 0; round < 40; round++) {
            Set<Long> written = new HashSet<>();
            Set<Long> overlapped = new HashSet<>();
            List<CompletableFuture<?>> reads =
                onEventLoop(() -> {
                  for (int write = 0; write < 6; write++) {
                    writeAtRandom(random, bodies, cache, model, written, overlapped);
                  }
                  List<CompletableFuture<?>> started = new ArrayList<>();
                  for (long id = 0; id < 3; id++) {
                    started.add(cache.retrieve(id));
                  }
                  return started;
                });

            for (int id = 0; id < 3; id++) {
              Object found = reads.get(id).get();
              if (found == null && overlapped.contains((long) id)) {
                model.remove((long) id);
              }
              assertThat(found instanceof Cache.ValueWrapper hit ? hit.get() : null)
                  .isEqualTo(model.get((long) id));
            }
          }
        });
  }

  /** A {@code @CachePut} that overlaps an unfinished write of its key may evict it instead. */
  private static void writeAtRandom(
      Random random,
      Bodies bodies,
      Cache cache,
      Map<Long, String> model,
      Set<Long> written,
      Set<Long> overlapped)
      throws Exception {
    long id = random.nextInt(3);
    String value = "v" + random.nextInt();
    switch (random.nextInt(6)) {
      case 0 -> {
        bodies.deleteAll();
        model.clear();
        written.addAll(List.of(0L, 1L, 2L));
      }
      case 1 -> {
        bodies.delete(id);
        model.remove(id);
      }
      case 2, 3 -> {
        model.put(id, bodies.save(id, () -> value));
        if (written.contains(id)) {
          overlapped.add(id);
        }
      }
      default -> {
        cache.put(id, value);
        model.put(id, value);
        overlapped.remove(id);
      }
    }
    written.add(id);
  }

  @Test
  void anAnnotatedReadSeesAnEvictionThatNobodyWaitedFor() {
    Apps.runner(Bodies.class)
        .run(app -> {
          Bodies bodies = app.getBean(Bodies.class);
          bodies.save(1, () -> "old");

          CompletableFuture<String> read =
              onEventLoop(() -> {
                bodies.deleteAll();
                return bodies.findReactively(1, Mono.just("fresh")).toFuture();
              });

          assertThat(read.get()).isEqualTo("fresh");
        });
  }

  @Test
  void aBlockingCallNeverWaitsForTheEventLoopThatItIsOn() throws Exception {
    DefaultEventLoopGroupProvider oneLoop = new DefaultEventLoopGroupProvider(1);
    ClientResources shared =
        DefaultClientResources.builder().eventLoopGroupProvider(oneLoop).build();
    try (RedisClient lettuce = RedisClient.create(shared, RedisServer.shared().uri());
        var connection = lettuce.connect()) {
      Apps.runner(Bodies.class)
          .withBean(RekindleCustomizer.class, () -> builder -> builder.clientResources(shared))
          .run(app -> {
            Bodies bodies = app.getBean(Bodies.class);
            Mono<String> blocking = Mono.fromCallable(() -> bodies.find(2, () -> "inner"));
            // The pause makes the reply come after the callback is attached, on Lettuce's thread.
            Mono<String> afterReply =
                Mono.fromCompletionStage(() -> connection.async().blpop(0.2, Apps.newPrefix()))
                    .then(blocking);

            assertThat(bodies.findReactively(1, blocking).block(PATIENCE)).isEqualTo("inner");
            assertThat(bodies.findReactively(3, afterReply).block(PATIENCE)).isEqualTo("inner");
          });
    } finally {
      shared.shutdown(0, 1, TimeUnit.SECONDS).get();
      oneLoop.shutdown(0, 1, TimeUnit.SECONDS).get();
    }
  }
}
