package dev.rekindle.docs;

import dev.rekindle.Rekindle;
import dev.rekindle.micrometer.ObservedLoads;
import dev.rekindle.micrometer.RekindleMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;

/** The examples of docs/operations.md. */
final class OperationsPage {
  void bind(String uri, MeterRegistry meters, ObservationRegistry observations) {
    Rekindle rekindle =
        Rekindle.builder().uri(uri).loadInterceptor(new ObservedLoads(observations)).connect();
    new RekindleMetrics(rekindle).bindTo(meters);
  }
}
