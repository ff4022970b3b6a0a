package dev.rekindle.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Gives a TTL and tags to the entries that a method stores with {@code @Cacheable},
 * {@code @CachePut} or {@link CacheableEach}. Another cache manager than Rekindle's ignores it.
 *
 * <p>Expressions are those of Spring's {@code key}, with {@code #result}. For an empty result, one
 * that uses {@code #result} is skipped.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface CacheEntry {

  /**
   * How long the entry lives, instead of the cache's TTL. The cache's jitter applies.
   *
   * <p>It is a duration such as {@code 5m} or {@code ${prices.ttl}}, or an expression. That gives a
   * {@code Duration}, the text of one, an {@code Instant}, {@code OffsetDateTime} or {@code
   * ZonedDateTime} to expire at, or null for the cache's TTL. A time that has passed counts as one
   * millisecond.
   */
  String ttl() default "";

  /**
   * Expressions for the entry's tags, by which {@link CacheEvictTagged} finds it. Each gives a
   * string, a number, a boolean, an enum constant or a UUID, a collection or array of those, or
   * null for none. An entry has at most 256 tags of 1 KiB each.
   */
  String[] tags() default {};
}
