package dev.rekindle.spring.internal.expiry;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.HandlerOptions;
import dev.rekindle.spring.OnExpiry;
import dev.rekindle.spring.internal.cache.VirtualThreads;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** One {@link OnExpiry} method, checked against its cache. */
final class ExpiryHandler {
  private static final Scheduler VIRTUAL_THREADS =
      Schedulers.fromExecutorService(VirtualThreads.EXECUTOR);

  private final ConfigurableListableBeanFactory beans;
  private final Object bean;
  private final Method method;
  private final ExpiringCache<?, ?> cache;
  private final String groupName;
  private final ExpiryGroup<?, ?> group;
  private final HandlerOptions options;
  private final Semaphore turns;

  ExpiryHandler(
      ConfigurableListableBeanFactory beans, Object bean, Method declared, OnExpiry annotation) {
    Assert.state(
        declared.getParameterCount() == 1 && declared.getParameterTypes()[0] == Expiration.class,
        "it must take one Expiration");
    Assert.state(
        declared.getReturnType() == void.class || adapter(declared) != null,
        "it must return a Mono, another publisher or void");
    this.beans = beans;
    this.bean = bean;
    // Called through the proxy, so that @Transactional and the like apply.
    this.method = AopUtils.selectInvocableMethod(declared, bean.getClass());
    ReflectionUtils.makeAccessible(method);
    this.cache =
        find(
            option(annotation.value(), Function.identity(), ""),
            ResolvableType.forMethodParameter(declared, 0));
    this.groupName = option(annotation.group(), Function.identity(), "");
    this.group = cache.group(groupName);
    HandlerOptions defaults = HandlerOptions.defaults();
    Function<String, Duration> duration = DurationStyle::detectAndParse;
    this.options =
        new HandlerOptions(
            option(annotation.concurrency(), Integer::valueOf, defaults.concurrency()),
            option(annotation.maxAttempts(), Integer::valueOf, defaults.maxAttempts()),
            option(annotation.firstBackoff(), duration, defaults.firstBackoff()),
            option(annotation.maxBackoff(), duration, defaults.maxBackoff()),
            option(annotation.timeout(), duration, defaults.timeout()));
    this.turns = new Semaphore(options.concurrency(), true);
  }

  private static @Nullable ReactiveAdapter adapter(Method method) {
    return ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType());
  }

  private <T> T option(String text, Function<String, T> parser, T fallback) {
    String resolved = beans.resolveEmbeddedValue(text);
    return StringUtils.hasText(resolved) ? parser.apply(resolved.strip()) : fallback;
  }

  private ExpiringCache<?, ?> find(String name, ResolvableType event) {
    List<String> names = new ArrayList<>();
    for (String beanName : beans.getBeanNamesForType(ExpiringCache.class)) {
      ExpiringCache<?, ?> candidate = beans.getBean(beanName, ExpiringCache.class);
      if (candidate.name().equals(name)) {
        requireFit(event, beanName);
        return candidate;
      }
      names.add(candidate.name());
    }
    throw new IllegalStateException(
        "no ExpiringCache bean has the cache name \"" + name + "\"; there are " + names);
  }

  /** A mismatch would otherwise show only as every event becoming a dead letter. */
  private void requireFit(ResolvableType event, String beanName) {
    if (beans.containsBeanDefinition(beanName)) {
      ResolvableType held =
          beans.getMergedBeanDefinition(beanName).getResolvableType().as(ExpiringCache.class);
      for (int i = 0; i < 2; i++) {
        Class<?> actual = held.resolveGeneric(i);
        Assert.state(
            actual == null || event.getGeneric(i).toClass().isAssignableFrom(actual),
            () -> "it takes " + event + ", but the cache is " + held);
      }
    }
  }

  String cacheName() {
    return cache.name();
  }

  String groupName() {
    return groupName;
  }

  /** If this fails, the handler creates its group once Redis is there. */
  void createGroup() {
    cache.admin().createGroup(groupName).onErrorComplete().subscribe();
  }

  Disposable start() {
    ReactiveAdapter adapter = adapter(method);
    if (adapter == null) {
      return group.onExpiry(
          event -> invocation(() -> callInTurn(event)).subscribeOn(VIRTUAL_THREADS), options);
    }
    return group.onExpiry(
        event ->
            invocation(() -> method.invoke(bean, event))
                .flatMap(result -> Flux.from(adapter.toPublisher(result)).then()),
        options);
  }

  /** A call that has timed out is interrupted, but keeps its turn until it has really ended. */
  private @Nullable Object callInTurn(Expiration<?, ?> event) throws Exception {
    turns.acquire();
    try {
      return method.invoke(bean, event);
    } finally {
      turns.release();
    }
  }

  /** Not {@code fromCallable}, which logs an error for each call that a timeout interrupts. */
  private static Mono<Object> invocation(Callable<@Nullable Object> call) {
    return Mono.create(sink -> {
      try {
        sink.success(call.call());
      } catch (InvocationTargetException e) {
        sink.error(e.getTargetException());
      } catch (Exception e) {
        sink.error(e);
      }
    });
  }
}
