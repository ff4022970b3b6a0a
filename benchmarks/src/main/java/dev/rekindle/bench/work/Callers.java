package dev.rekindle.bench.work;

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

  /** A {@code Flux} with a plain {@code flatMap}. */
  static long flatMap(Operation read, int inFlight, Duration length) {
    AtomicBoolean over = setAfter(length);
    return Flux.range(0, Integer.MAX_VALUE)
        .takeWhile(_ -> !over.get())
        .flatMap(
            _ -> {
              long key = read.keys().getAsLong();
              return read.call().apply(key).single().map(value -> read.check().isRight(key, value));
            },
            inFlight)
        .doOnNext(right -> Expect.that(right, "a key had a wrong value"))
        .count()
        .blockOptional()
        .orElseThrow();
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
