package dev.rekindle.spring.internal.aop;

import dev.rekindle.internal.support.Throttle;
import dev.rekindle.spring.CacheEntry;
import dev.rekindle.spring.CacheableEach;
import dev.rekindle.spring.internal.aop.DeclaredOperation.Kind;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.Assert;

/** An annotated method of one class, analysed once. */
final class CachedMethod {
  private static final Logger LOG = LoggerFactory.getLogger(CachedMethod.class);

  final Method method;
  final Class<?> targetClass;
  final ReturnType returnType;
  final List<DeclaredOperation> operations;
  final EntryRules entryRules;
  final CacheErrorHandler errorHandler;
  final @Nullable TaskDecorator propagation;

  /** Null unless it is cached id by id. */
  final @Nullable IdCollection ids;

  /** Whether to leave every call to Spring's interceptor. */
  final boolean isForeign;

  final boolean onlyReads;
  final boolean needsResult;
  private final Method declared;
  private final AtomicBoolean warned = new AtomicBoolean();
  private final Throttle unstorable = new Throttle();

  /**
   * Takes the class of the object that is called, and the class behind that if it is a proxy. A
   * repository or an HTTP client has no class that implements its interface, and only the interface
   * knows the parameter names and the generic types.
   */
  CachedMethod(Method called, Class<?> receiver, Class<?> targetClass, SpringCaching spring) {
    this.method = BridgeMethodResolver.findBridgedMethod(called);
    this.targetClass = targetClass;
    this.errorHandler = spring.interceptor.getErrorHandler();
    this.propagation = spring.propagation();
    boolean isImplemented =
        !Proxy.isProxyClass(targetClass)
            && (!Proxy.isProxyClass(receiver)
                || Stream.of(receiver.getInterfaces())
                    .filter(called.getDeclaringClass()::isAssignableFrom)
                    .allMatch(type -> type.isAssignableFrom(targetClass)));
    this.declared = isImplemented ? AopUtils.getMostSpecificMethod(called, targetClass) : method;
    try {
      this.returnType = new ReturnType(declared, isImplemented ? targetClass : receiver);
      ExpressionFactory expressions = new ExpressionFactory(declared, spring);
      CacheableEach each =
          AnnotatedElementUtils.findMergedAnnotation(declared, CacheableEach.class);
      CacheEntry entry = AnnotatedElementUtils.findMergedAnnotation(declared, CacheEntry.class);
      this.ids = each == null ? null : new IdCollection(each, returnType, expressions);
      this.entryRules = new EntryRules(entry, expressions);
      Type valueType = ids == null ? returnType.valueType() : ids.valueType;
      this.operations =
          spring.operations(called, targetClass).stream()
              .map(it ->
                  new DeclaredOperation(it, valueType, entryRules.hasTags(), expressions, spring))
              .toList();
      this.isForeign =
          operations.isEmpty() || operations.stream().anyMatch(DeclaredOperation::isForeign);
      Assert.state(
          entry == null || operations.stream().anyMatch(DeclaredOperation::stores),
          "@CacheEntry needs @Cacheable, @CacheableEach or @CachePut");
      Assert.state(
          each == null || operations.size() == 1,
          "@CacheableEach cannot be combined with other cache operations");
      Assert.state(
          each == null || operations.getFirst().operation.getCacheNames().size() <= 1,
          "@CacheableEach takes one cache");
      if (!isForeign) {
        returnType.requireSupport(targetClass);
        expressions.requireKnownVariables();
      }
    } catch (RuntimeException e) {
      throw refusal(e);
    }
    this.onlyReads = operations.stream().allMatch(it -> it.kind == Kind.READ);
    this.needsResult = operations.stream().anyMatch(DeclaredOperation::needsResult);
  }

  /** Builds its caches now, so that a type or setting that cannot work stops start-up. */
  void prepare() {
    try {
      operations.forEach(DeclaredOperation::prepare);
    } catch (RuntimeException e) {
      throw refusal(e);
    }
  }

  private IllegalStateException refusal(RuntimeException cause) {
    return new IllegalStateException("Cannot cache " + declared + ": " + cause.getMessage(), cause);
  }

  void warnOfUnstorable(RuntimeException reason) {
    unstorable.occurred(times ->
        LOG.warn(
            "{} evicted {} result(s) that it could not put: {}",
            method,
            times,
            reason.getMessage()));
  }

  void warnOfBypass() {
    if (!warned.getAndSet(true)) {
      LOG.warn(
          "{} was called on {}, which must not wait for Redis, so it ran uncached. Make it"
              + " return a Mono, or call it on a thread that may block.",
          method,
          Thread.currentThread().getName());
    }
  }
}
