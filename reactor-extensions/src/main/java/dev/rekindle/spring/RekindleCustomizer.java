package dev.rekindle.spring;

import dev.rekindle.Rekindle;

/** A bean that adjusts the auto-configured {@link Rekindle}, after the properties were applied. */
@FunctionalInterface
public interface RekindleCustomizer {

  /** Changes the builder, for instance to add rotating credentials or a load interceptor. */
  void customize(Rekindle.Builder builder);
}
