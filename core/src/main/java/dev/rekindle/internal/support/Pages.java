package dev.rekindle.internal.support;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Follows a cursor. */
public final class Pages {
  private Pages() {}

  /**
   * Emits the first page and those that follow from it. Unlike {@code expand}, it fetches a page
   * only when one is requested.
   *
   * @param next the page after the given one, or null at the end
   */
  public static <T> Flux<T> from(Mono<T> first, Function<T, @Nullable Mono<T>> next) {
    return Flux.defer(() -> {
      AtomicReference<@Nullable Mono<T>> coming = new AtomicReference<>(first);
      return Flux.<Mono<T>>generate(
              sink -> {
                Mono<T> page = coming.get();
                if (page == null) {
                  sink.complete();
                } else {
                  sink.next(page);
                }
              })
          .concatMap(page -> page.doOnNext(fetched -> coming.set(next.apply(fetched))), 0);
    });
  }
}
