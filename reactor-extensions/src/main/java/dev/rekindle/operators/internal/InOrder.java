package dev.rekindle.operators.internal;

import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Runs cache updates one after the other. */
public final class InOrder {
  private InOrder() {}

  /** Runs every step, even after one has failed, and then signals the first failure as it is. */
  public static Mono<Void> run(List<Mono<Void>> steps) {
    return Flux.fromIterable(steps)
        .concatMap(step -> step.then(Mono.<Throwable>empty()).onErrorResume(Mono::just))
        .reduce((first, later) -> first)
        .flatMap(Mono::error);
  }
}
