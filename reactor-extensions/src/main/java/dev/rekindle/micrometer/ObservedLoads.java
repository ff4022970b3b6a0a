package dev.rekindle.micrometer;

import static java.util.Objects.requireNonNull;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.internal.support.Declined;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Records each loader call as the observation {@code rekindle.load}, with the cache's name and
 * never the key. Its parent is the observation in the caller's {@code Context}, and it is the
 * parent of those that the loader starts.
 */
public final class ObservedLoads implements LoadInterceptor {
  /** The value of {@code ObservationThreadLocalAccessor.KEY}, whose class needs another library. */
  private static final String CURRENT = "micrometer.observation";

  private final ObservationRegistry registry;

  /** Creates the interceptor, for {@code Rekindle.Builder.loadInterceptor}. */
  public ObservedLoads(ObservationRegistry registry) {
    this.registry = requireNonNull(registry, "registry");
  }

  /**
   * Subscribing starts the observation and the load, and cancelling stops both. Emits where the
   * load does.
   */
  @Override
  public <T> Mono<T> around(String cacheName, Mono<T> load) {
    if (registry.isNoop()) {
      return load;
    }
    return Mono.deferContextual(caller ->
        Mono.using(
            () -> start(cacheName, caller),
            observation ->
                load.doOnError(error -> !(error instanceof Declined), observation::error)
                    .contextWrite(context -> context.put(CURRENT, observation)),
            Observation::stop));
  }

  private Observation start(String cacheName, ContextView caller) {
    return Observation.createNotStarted("rekindle.load", registry)
        .contextualName("load " + cacheName)
        .lowCardinalityKeyValue("cache", cacheName)
        .parentObservation(caller.<Observation>getOrEmpty(CURRENT).orElse(null))
        .start();
  }
}
