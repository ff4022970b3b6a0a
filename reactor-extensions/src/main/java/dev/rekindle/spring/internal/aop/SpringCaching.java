package dev.rekindle.spring.internal.aop;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.util.StringUtils.hasText;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.task.TaskDecorator;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** What the application configured for Spring's caching, read from Spring's own interceptor. */
final class SpringCaching {
  private static final String PROPAGATION = "rekindleTaskDecorator";

  final CacheInterceptor interceptor;
  final StandardEvaluationContext expressions = new StandardEvaluationContext();
  private final BeanFactory beans;

  SpringCaching(CacheInterceptor interceptor, BeanFactory beans) {
    this.interceptor = interceptor;
    this.beans = beans;
    expressions.setBeanResolver(new BeanFactoryResolver(beans));
  }

  /** Returns the application's way to carry a caller's context to another thread, if it has one. */
  @Nullable TaskDecorator propagation() {
    return beans.containsBean(PROPAGATION) ? beans.getBean(PROPAGATION, TaskDecorator.class) : null;
  }

  String resolvePlaceholders(String text) {
    return beans instanceof ConfigurableBeanFactory configurable
        ? requireNonNullElse(configurable.resolveEmbeddedValue(text), "")
        : text;
  }

  CacheOperationSource source() {
    return requireNonNull(interceptor.getCacheOperationSource());
  }

  Collection<CacheOperation> operations(Method method, Class<?> targetClass) {
    Collection<CacheOperation> operations = source().getCacheOperations(method, targetClass);
    return operations == null ? List.of() : operations;
  }

  KeyGenerator keyGenerator(CacheOperation operation) {
    return hasText(operation.getKeyGenerator())
        ? qualifiedBeanOfType(beans, KeyGenerator.class, operation.getKeyGenerator())
        : interceptor.getKeyGenerator();
  }

  CacheResolver resolver(CacheOperation operation) {
    if (hasText(operation.getCacheResolver())) {
      return qualifiedBeanOfType(beans, CacheResolver.class, operation.getCacheResolver());
    }
    return hasText(operation.getCacheManager())
        ? new SimpleCacheResolver(
            qualifiedBeanOfType(beans, CacheManager.class, operation.getCacheManager()))
        : requireNonNull(interceptor.getCacheResolver());
  }

  List<@Nullable Cache> cachesNamedBy(CacheOperation operation, SimpleCacheResolver resolver) {
    List<@Nullable Cache> caches = new ArrayList<>();
    for (String name : operation.getCacheNames()) {
      caches.add(resolver.getCacheManager().getCache(name));
    }
    return caches;
  }
}
