package dev.rekindle.spring;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.HandlerOptions;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean method the expiry handler of an {@link ExpiringCache} bean, as {@link
 * ExpiringCache#onExpiry} does, from the context's start until its stop.
 *
 * <p>The method takes one {@link Expiration}. If it returns a {@code Mono} or another publisher, it
 * must not block, and the event is acknowledged when it completes. If it returns {@code void}, it
 * is called on a virtual thread and may block. That thread is interrupted at the timeout, and
 * counts against the concurrency until the method returns.
 *
 * <p>The options are those of {@link HandlerOptions}, with its defaults where they are left empty.
 * They may hold {@code ${...}} placeholders, and durations are written as in {@code 30s}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface OnExpiry {

  /** The cache's name. */
  String value();

  /** Its {@linkplain ExpiryGroup consumer group}. Each group of a cache gets every event. */
  String group() default ExpiryGroup.DEFAULT;

  /** The most events handled at a time. */
  String concurrency() default "";

  /** Deliveries before an event is parked as a dead letter. */
  String maxAttempts() default "";

  /** The wait after the first failure, doubled after each further one. */
  String firstBackoff() default "";

  /** The longest wait between attempts. */
  String maxBackoff() default "";

  /** How long one call may run before it counts as failed. */
  String timeout() default "";
}
