package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Lookup;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** The ways in which applications repeat a read. Each returns the number of calls that it made. */
final class Callers {
  private Callers() {}

  /** A {@code Flux} with a plain {@code flatMap}. The values' ids must add up to the keys. */
  static long flatMap(LongSupplier keys, Lookup cache, int inFlight, Duration length) {
    AtomicBoolean over = setAfter(length);
    long[] asked = new long[1];
    long[] answered = new long[2];
    Flux.range(0, Integer.MAX_VALUE)
        .takeWhile(_ -> !over.get())
        .flatMap(
            _ -> {
              long key = keys.getAsLong();
              asked[0] += key + 1;
              return cache.apply(key);
            },
            inFlight)
        .doOnNext(item -> {
          answered[0] += item.id() + 1;
          answered[1]++;
        })
        .blockLast();
    Expect.that(asked[0] == answered[0], "a key had a wrong value, or none");
    return answered[1];
  }

  /** Threads that each wait for one answer at a time. */
  static long blocking(
      LongSupplier keys,
      LongFunction<@Nullable Object> read,
      ExecutorService threads,
      int count,
      Duration length)
      throws Exception {
    AtomicBoolean over = setAfter(length);
    Callable<Long> caller =
        () -> {
          long calls = 0;
          for (; !over.get(); calls++) {
            long key = keys.getAsLong();
            Expect.that(Data.isValueOf(key, read.apply(key)), "a key had a wrong value");
          }
          return calls;
        };
    long calls = 0;
    for (Future<Long> done : threads.invokeAll(Collections.nCopies(count, caller))) {
      calls += done.get();
    }
    return calls;
  }

  private static AtomicBoolean setAfter(Duration time) {
    AtomicBoolean flag = new AtomicBoolean();
    Schedulers.single().schedule(() -> flag.set(true), time.toNanos(), TimeUnit.NANOSECONDS);
    return flag;
  }
}
