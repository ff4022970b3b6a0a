package dev.rekindle.spring.internal.aop;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.OverloadedException;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.LoadCycleException;
import dev.rekindle.spring.internal.cache.MethodLoader;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheErrorHandler;
import reactor.core.publisher.Mono;

/** Tells the error handler what went wrong in a read, and decides what its caller gets. */
record ReadRecovery(CacheErrorHandler handler, Cache cache, Object key, MethodLoader<?, ?> loader) {
  private static final Logger LOG = LoggerFactory.getLogger(ReadRecovery.class);

  /**
   * Reports the failures that the cache got over by itself. The handler cannot undo that: Spring's
   * default one rethrows everything, and others rethrow the exceptions that they do not know.
   */
  void reportFallbacks() {
    RuntimeException read = loader.readFailure();
    RuntimeException store = loader.storeFailure();
    RuntimeException failure = read != null ? read : store;
    try {
      if (read != null) {
        handler.handleCacheGetError(read, cache, key);
      } else if (store != null) {
        handler.handleCachePutError(store, cache, key, loader.result());
      }
    } catch (RuntimeException thrown) {
      if (!thrown.equals(failure)) {
        LOG.debug("The CacheErrorHandler threw, but the cache does not fail closed", thrown);
      }
    }
  }

  /**
   * Ends a read that failed.
   *
   * @param uncached calls the method without the cache
   * @param finish makes the call's result from the outcome of its own load
   */
  Mono<Object> after(
      Throwable error, Mono<Object> uncached, Function<Mono<?>, Mono<Object>> finish) {
    // The bounds on loads protect the database, so no error handler may get around them.
    boolean isBound = error instanceof LoadTimeoutException || error instanceof OverloadedException;
    Mono<?> own = loader.outcomeDespite(error);
    if (own != null) {
      if (!isBound && error instanceof RuntimeException failure) {
        handler.handleCachePutError(failure, cache, key, loader.result());
      }
      return finish.apply(own);
    }
    if (loader.wasInvoked() || isBound) {
      return Mono.error(error);
    }
    return switch (error) {
      // An outer method with the same cache and key will store its own result.
      case LoadCycleException _ -> uncached;
      case RekindleException failure -> {
        handler.handleCacheGetError(failure, cache, key);
        yield uncached;
      }
      default -> Mono.error(error);
    };
  }
}
