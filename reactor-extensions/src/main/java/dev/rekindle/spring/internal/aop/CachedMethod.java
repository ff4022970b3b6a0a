package dev.rekindle.spring.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.KotlinDetector;

/** An annotated method of one class, analysed once. */
final class CachedMethod {
  final Method method;
  final Class<?> targetClass;
  final ReturnType returnType;
  final List<Operation> operations;
  final CacheErrorHandler errorHandler;

  /** Whether to leave every call to Spring's interceptor. */
  final boolean isForeign;

  final boolean onlyReads;
  final boolean needsResult;
  private final AtomicBoolean warned = new AtomicBoolean();

  CachedMethod(Method called, Class<?> targetClass, SpringCaching spring) {
    this.method = BridgeMethodResolver.findBridgedMethod(called);
    this.targetClass = targetClass;
    this.errorHandler = spring.interceptor.getErrorHandler();
    Method implemented =
        Proxy.isProxyClass(targetClass)
            ? method
            : AopUtils.getMostSpecificMethod(called, targetClass);
    ReturnType returnType = new ReturnType(implemented, method, targetClass);
    this.returnType = returnType;
    try {
      this.operations =
          spring.operations(called, targetClass).stream()
              .filter(operation -> !KotlinDetector.isSuspendingFunction(implemented))
              .map(operation -> new Operation(operation, implemented, returnType, spring))
              .toList();
    } catch (RuntimeException e) {
      throw new IllegalStateException("Cannot cache " + implemented + ": " + e.getMessage(), e);
    }
    this.isForeign = operations.isEmpty() || operations.stream().anyMatch(Operation::isForeign);
    this.onlyReads = operations.stream().allMatch(it -> it.kind == Operation.Kind.READ);
    this.needsResult = operations.stream().anyMatch(Operation::needsResult);
  }

  void warnOfBypass() {
    if (!warned.getAndSet(true)) {
      LoggerFactory.getLogger(CachedMethod.class)
          .warn(
              "{} was called on {}, which must not wait for Redis, so it ran uncached. Make it"
                  + " return a Mono, or call it on a thread that may block.",
              method,
              Thread.currentThread().getName());
    }
  }
}
