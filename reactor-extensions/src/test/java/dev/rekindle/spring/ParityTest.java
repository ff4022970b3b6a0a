package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.spring.Apps.Product;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes the same random calls on the same beans under Spring's own cache manager and under
 * Rekindle's. Every result carries the number of the invocation that made it, so any difference in
 * what was cached, evicted or invoked shows.
 */
class ParityTest {

  @ParameterizedTest
  @ValueSource(classes = {Monos.class, Fluxes.class, Blocking.class})
  void annotationsBehaveAsOnSpringsOwnCacheManager(Class<? extends Counting> type)
      throws Exception {
    List<Method> methods =
        Arrays.stream(type.getDeclaredMethods())
            .filter(method -> !method.isSynthetic())
            .sorted(Comparator.comparing(Method::getName))
            .toList();
    try (var spring =
            new AnnotationConfigApplicationContext(
                type, Keys.class, Apps.Caching.class, ConcurrentMapCacheManager.class);
        var rekindle = Apps.start(Apps.newPrefix(), type, Keys.class)) {
      Counting expected = spring.getBean(type);
      Counting actual = rekindle.getBean(type);
      Random random = new Random(6);
      List<String> history = new ArrayList<>();
      Set<Method> answeredFromCache = new HashSet<>();
      for (int i = 0; i < 1200; i++) {
        Method method = methods.get(random.nextInt(methods.size()));
        Object[] args = new Object[method.getParameterCount()];
        Arrays.setAll(args, at -> (long) random.nextInt(4));
        history.add(method.getName() + Arrays.toString(args));
        int before = actual.invocations();

        assertThat(outcome(actual, method, args))
            .as("after %s", history.subList(Math.max(0, i - 12), i + 1))
            .isEqualTo(outcome(expected, method, args));

        if (actual.invocations() == before) {
          answeredFromCache.add(method);
        }
      }
      assertThat(answeredFromCache)
          .containsAll(methods.stream().filter(it -> it.getName().startsWith("find")).toList());
    }
  }

  private static List<Object> outcome(Counting bean, Method method, Object[] args)
      throws IllegalAccessException {
    Object result;
    try {
      result = method.invoke(bean, args);
    } catch (InvocationTargetException e) {
      result = e.getCause().getClass();
    }
    if (result instanceof Publisher<?> publisher) {
      result =
          Flux.<Object>from(publisher)
              .onErrorResume(error -> Mono.just(error.getClass()))
              .collectList()
              .block();
    } else if (result instanceof CompletableFuture<?> future) {
      result = future.join();
    }
    return Arrays.asList(result, bean.invocations());
  }

  @Configuration(proxyBeanMethods = false)
  static class Keys {
    @Bean
    KeyGenerator halves() {
      return (target, method, args) -> (Long) args[0] / 2;
    }

    @Bean
    Long offset() {
      return 1L;
    }
  }

  public static class Counting {
    private final AtomicInteger invocations = new AtomicInteger();

    public int invocations() {
      return invocations.get();
    }

    Product next(long id) {
      return new Product(id, "v" + invocations.incrementAndGet());
    }

    Mono<Product> mono(long id) {
      return Mono.fromSupplier(() -> next(id));
    }

    Flux<Product> flux(long count) {
      return mono(count).flatMapMany(product -> Flux.just(product).repeat().take(count));
    }
  }

  @CacheConfig(cacheNames = "a")
  public static class Monos extends Counting {
    @Cacheable
    public Mono<Product> find(long id) {
      return mono(id);
    }

    @Cacheable(sync = true)
    public Mono<Product> findInSync(long id) {
      return mono(id);
    }

    @Cacheable(key = "#p1 + @offset", condition = "#a0 > 0")
    public Mono<Product> findIf(long flag, long id) {
      return mono(id);
    }

    @Cacheable(key = "#id", unless = "#result.id == 1 || #draft == 0")
    public Mono<Product> findUnless(long id, long draft) {
      return mono(id);
    }

    @Cacheable("maybe")
    public Mono<Product> findOrNothing(long id) {
      return mono(id).filter(product -> id > 1);
    }

    @Cacheable(cacheNames = "strict", unless = "#result == null")
    public Mono<Product> findNotNothing(long id) {
      return mono(id).filter(product -> id > 1);
    }

    // Evicted together: for a reactive method, Spring looks only into the first cache.
    @Cacheable({"b", "copy"})
    public Mono<Product> findInTwo(long id) {
      return mono(id);
    }

    @Cacheable(keyGenerator = "halves")
    public Mono<Product> findByGenerator(long id) {
      return mono(id);
    }

    @Cacheable(key = "#root.methodName + #root.args[0] + #root.caches[0].name + targetClass.name")
    public Mono<Map<Long, List<Product>>> findByRoot(long id) {
      return mono(id).map(product -> Map.of(id, List.of(product)));
    }

    @Cacheable
    public Mono<Product> findByPair(long first, long second) {
      return mono(first);
    }

    @Cacheable("futures")
    public CompletableFuture<Product> findLater(long id) {
      return mono(id).toFuture();
    }

    @Caching(cacheable = @Cacheable, evict = @CacheEvict({"b", "copy"}))
    public Mono<Product> findAndEvict(long id) {
      return mono(id);
    }

    @CachePut(key = "#result.id", unless = "#result.id == 3")
    public Mono<Product> save(long id) {
      return mono(id);
    }

    @Caching(
        put =
            @CachePut(
                cacheNames = {"a", "b"},
                key = "#id",
                condition = "#flag > 1"),
        evict =
            @CacheEvict(key = "new org.springframework.cache.interceptor.SimpleKey(#id, #flag)"))
    public Mono<Product> saveMany(long id, long flag) {
      return mono(id);
    }

    @CacheEvict({"a", "maybe", "strict", "futures"})
    public Mono<Void> delete(long id) {
      return mono(id).then();
    }

    @CacheEvict(key = "#result.id", condition = "#result.id > 1")
    public Mono<Product> deleteByResult(long id) {
      return mono(id);
    }

    @CacheEvict(allEntries = true, condition = "#flag == 0")
    public Mono<Void> deleteAll(long flag) {
      return mono(flag).then();
    }

    @CacheEvict
    public Mono<Void> fail(long id) {
      return mono(id).then(Mono.error(new IOException()));
    }

    @CacheEvict(beforeInvocation = true)
    public Mono<Void> failAfterEvicting(long id) {
      return mono(id).then(Mono.error(new IOException()));
    }
  }

  @CacheConfig(cacheNames = "lists")
  public static class Fluxes extends Counting {
    @Cacheable
    public Flux<Product> find(long count) {
      return flux(count);
    }

    @Cacheable(unless = "#result.size() < 2")
    public Flux<Product> findUnless(long count) {
      return flux(count);
    }

    @Cacheable(condition = "#count > 1")
    public Flux<Product> findIf(long count) {
      return flux(count);
    }

    @CachePut(key = "#count", unless = "#result.isEmpty()")
    public Flux<Product> save(long count) {
      return flux(count);
    }

    @CacheEvict(condition = "#result.size() != 2")
    public Flux<Product> delete(long count) {
      return flux(count);
    }

    @CacheEvict
    public Flux<Product> fail(long count) {
      return flux(count).concatWith(Mono.error(new IOException()));
    }

    @CacheEvict(allEntries = true, beforeInvocation = true, condition = "#count == 0")
    public Flux<Product> deleteAll(long count) {
      return flux(count);
    }
  }

  @CacheConfig(cacheNames = "a")
  public static class Blocking extends Counting {
    @Cacheable
    public Product find(long id) {
      return next(id);
    }

    @Cacheable("maybe")
    public Optional<Product> findOptional(long id) {
      return Optional.of(next(id)).filter(product -> id > 1);
    }

    @Cacheable(cacheNames = "maybe", unless = "#result == null")
    public Product findOrNull(long id) {
      Product product = next(id);
      return id > 1 ? product : null;
    }

    @Cacheable({"b", "a"})
    public Product findInTwo(long id) {
      return next(id);
    }

    @Cacheable("numbers")
    public long findNumber() {
      return next(0).name().hashCode();
    }

    @Cacheable
    public Product findOrThrow(long id) throws IOException {
      Product product = next(id);
      if (id == 0) {
        throw new IOException();
      }
      return product;
    }

    @Caching(cacheable = {@Cacheable("b"), @Cacheable(key = "#id + 1", unless = "#id == 2")})
    public Product findInEither(long id) {
      return next(id);
    }

    @Caching(
        cacheable = @Cacheable(key = "#id"),
        put = @CachePut(cacheNames = "b", key = "#id", condition = "#force > 1"))
    public Product findOrForce(long id, long force) {
      return next(id);
    }

    // Only here: on a reactive method, Spring applies just the last of several puts.
    @Caching(
        put = {
          @CachePut(condition = "#result.id > 0"),
          @CachePut(cacheNames = "b", unless = "#id == 1")
        })
    public Product save(long id) {
      return next(id);
    }

    @Caching(
        evict = {
          @CacheEvict({"a", "b", "maybe"}),
          @CacheEvict(cacheNames = "numbers", allEntries = true)
        })
    public void delete(long id) {
      next(id);
    }

    @Caching(evict = {@CacheEvict(beforeInvocation = true), @CacheEvict("b")})
    public void fail(long id) {
      throw new IllegalStateException(next(id).name());
    }
  }
}
