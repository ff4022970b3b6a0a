package dev.rekindle.spring;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Mono;

/** A bean with each kind of method on one cache. Each does what the test hands it. */
@CacheConfig(cacheNames = "texts")
public class Bodies {

  static CacheStats stats(ApplicationContext app) {
    Object cache = app.getBean(CacheManager.class).getCache("texts").getNativeCache();
    return ((ReactiveCache<?, ?>) cache).stats();
  }

  @Cacheable(key = "#id")
  public String find(long id, Callable<String> body) throws Exception {
    return body.call();
  }

  @Cacheable(key = "#id")
  public CompletableFuture<String> findLater(long id, Supplier<CompletableFuture<String>> body) {
    return body.get();
  }

  @Cacheable(key = "#id")
  public Mono<String> findReactively(long id, Mono<String> body) {
    return body;
  }

  @CachePut(key = "#id")
  public String save(long id, Callable<String> body) throws Exception {
    return body.call();
  }

  @CachePut(key = "#id")
  public CompletableFuture<String> saveLater(long id, Supplier<CompletableFuture<String>> body) {
    return body.get();
  }

  @CachePut(key = "#id")
  public Mono<String> saveReactively(long id, Supplier<Mono<String>> body) {
    return body.get();
  }

  @CacheEvict(key = "#id")
  public void delete(long id) {}

  @CacheEvict(allEntries = true)
  public void deleteAll() {}
}
