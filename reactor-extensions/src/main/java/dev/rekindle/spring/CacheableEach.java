package dev.rekindle.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.core.annotation.AliasFor;

/**
 * Caches a method that takes a collection of ids, id by id. The method is called once, with only
 * the ids that are missing and that no other caller is loading.
 *
 * <p>It has one {@code List}, {@code Set}, {@code Collection} or {@code Iterable} parameter. It
 * returns a {@code Map} from ids to values, or the values alone: in one of those collections, a
 * {@code Flux} or a {@code Flow}. A map or collection may be inside a {@code Mono} or a future, or
 * come from a suspending function. The result is in the order of the ids, has each once, and leaves
 * out those without a value. A value for an id that was not asked for is an error.
 *
 * <p>An id's key is that of a call with the id in place of the collection, so the entries are
 * shared with a {@code @Cacheable} method for one id. In expressions too, the parameter stands for
 * one id and {@code #result} for its value. Another cache manager than Rekindle's caches nothing.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Cacheable(condition = "false")
public @interface CacheableEach {

  /** The one cache, by default that of the class's {@code @CacheConfig}. */
  @AliasFor(annotation = Cacheable.class)
  String[] cacheNames() default {};

  /** As {@link Cacheable#key}, for one id. */
  @AliasFor(annotation = Cacheable.class)
  String key() default "";

  /** An expression for a value's id, such as {@code #result.id}. A map does not need it. */
  String id() default "";
}
