package dev.rekindle.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.core.annotation.AliasFor;

/**
 * As {@link CacheEvict}, for every entry that has one of these tags. Loads in flight whose results
 * would have one are not stored. Another cache manager than Rekindle's clears the whole cache.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@CacheEvict(allEntries = true, key = "'by tag'")
public @interface CacheEvictTagged {

  /** The caches, by default those of the class's {@code @CacheConfig}. */
  @AliasFor(annotation = CacheEvict.class)
  String[] cacheNames() default {};

  /** Expressions for the tags, as in {@link CacheEntry#tags}. */
  String[] tags();

  /** As {@link CacheEvict#condition}. */
  @AliasFor(annotation = CacheEvict.class)
  String condition() default "";

  /** As {@link CacheEvict#beforeInvocation}. */
  @AliasFor(annotation = CacheEvict.class)
  boolean beforeInvocation() default false;
}
