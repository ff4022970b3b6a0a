package dev.rekindle.spring.internal.expiry;

import dev.rekindle.spring.OnExpiry;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.Assert;
import reactor.core.Disposable;

/** Runs the {@link OnExpiry} methods. They start last and stop first, while their beans work. */
public final class ExpiryHandlers implements SmartLifecycle {
  private final ConfigurableListableBeanFactory beans;
  private final Map<List<String>, ExpiryHandler> byCacheAndGroup = new LinkedHashMap<>();
  private @Nullable List<Disposable> running;

  public ExpiryHandlers(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Takes note of a bean's handlers, and fails on one that cannot work. */
  public synchronized void register(String beanName, Class<?> type) {
    if (AnnotationUtils.isCandidateClass(type, OnExpiry.class)) {
      MethodIntrospector.MetadataLookup<OnExpiry> lookup =
          method -> AnnotatedElementUtils.findMergedAnnotation(method, OnExpiry.class);
      MethodIntrospector.selectMethods(type, lookup)
          .forEach((method, annotation) -> register(beanName, method, annotation));
    }
  }

  private void register(String beanName, Method method, OnExpiry annotation) {
    try {
      ExpiryHandler handler = new ExpiryHandler(beans, beans.getBean(beanName), method, annotation);
      Assert.state(
          byCacheAndGroup.putIfAbsent(List.of(handler.cacheName(), handler.groupName()), handler)
              == null,
          "the cache already has a handler in this group: give each handler a group of its own");
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IllegalStateException("@OnExpiry on " + method + ": " + e.getMessage(), e);
    }
  }

  @Override
  public synchronized void start() {
    if (running == null) {
      // First, so that no handler takes a backlog before the other groups exist.
      byCacheAndGroup.values().forEach(ExpiryHandler::createGroup);
      running = byCacheAndGroup.values().stream().map(ExpiryHandler::start).toList();
    }
  }

  @Override
  public synchronized void stop() {
    if (running != null) {
      running.forEach(Disposable::dispose);
      running = null;
    }
  }

  @Override
  public synchronized boolean isRunning() {
    return running != null;
  }
}
