package dev.rekindle.spring.internal.cache;

import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The Context of the load that this thread is running. A plain method call has no Context, so a
 * cached call that a loader makes finds it here, and does not wait for the load that it is part of.
 */
public final class EnclosingLoad {
  private static final ScopedValue<Context> CONTEXT = ScopedValue.newInstance();

  private EnclosingLoad() {}

  public static Context context() {
    return CONTEXT.orElse(Context.empty());
  }

  static ScopedValue.Carrier of(ContextView context) {
    return ScopedValue.where(CONTEXT, Context.of(context));
  }

  /** Covers what a reactive loader does while it is being subscribed to. */
  static <T> Mono<T> around(Mono<T> load) {
    return Mono.deferContextual(context -> {
      Publisher<T> covered = subscriber -> of(context).run(() -> load.subscribe(subscriber));
      return Mono.fromDirect(covered);
    });
  }
}
