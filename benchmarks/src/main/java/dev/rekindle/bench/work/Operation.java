package dev.rekindle.bench.work;

import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** A call to repeat: how its key is picked, the call itself, and what its result must be. */
record Operation(LongSupplier keys, LongFunction<Mono<?>> call, Check check) {

  @FunctionalInterface
  interface Check {
    boolean isRight(long key, @Nullable Object result);
  }

  static Operation reading(LongSupplier keys, LongFunction<Mono<?>> call) {
    return new Operation(keys, call, Data::isValueOf);
  }

  /** The workload reads the data back afterwards. */
  static Operation writing(LongSupplier keys, LongFunction<Mono<?>> call) {
    return new Operation(keys, call, (_, _) -> true);
  }

  /** Makes one call, and tells {@code done} null if its result was right, or else the fault. */
  void start(Consumer<@Nullable Throwable> done) {
    long key = keys.getAsLong();
    try {
      call.apply(key).subscribe(new Caller(key, check, done));
    } catch (RuntimeException e) {
      done.accept(e);
    }
  }

  /** A bare subscriber, so that the harness adds no operators to what it measures. */
  private static final class Caller implements CoreSubscriber<Object> {
    private final long key;
    private final Check check;
    private final Consumer<@Nullable Throwable> done;
    private @Nullable Object result;

    Caller(long key, Check check, Consumer<@Nullable Throwable> done) {
      this.key = key;
      this.check = check;
      this.done = done;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Object value) {
      result = value;
    }

    @Override
    public void onError(Throwable error) {
      done.accept(error);
    }

    @Override
    public void onComplete() {
      done.accept(
          check.isRight(key, result)
              ? null
              : new IllegalStateException("wrong or no value for key " + key));
    }
  }
}
