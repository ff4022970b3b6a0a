package dev.rekindle.spring.internal.aop;

import dev.rekindle.spring.internal.aop.Operation.Target;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;

/** One operation in one call. Its getters are what expressions know as {@code #root}. */
final class Step implements CacheOperationInvocationContext<CacheOperation> {
  final Operation operation;
  private final CachedMethod method;
  private final Object target;
  private final @Nullable Object[] args;
  private List<Target> targets = List.of();

  Step(Operation operation, CachedMethod method, Object target, @Nullable Object[] args) {
    this.operation = operation;
    this.method = method;
    this.target = target;
    this.args = args;
  }

  /** Finds the caches, and returns whether they are all Rekindle's. */
  boolean resolve() {
    List<Target> resolved = operation.targets(this);
    if (resolved != null) {
      targets = resolved;
    }
    return resolved != null;
  }

  List<Target> targets() {
    return targets;
  }

  boolean applies(@Nullable Object result) {
    return operation.condition == null || operation.condition.holds(this, result);
  }

  boolean vetoes(@Nullable Object result) {
    return operation.unless != null && operation.unless.holds(this, result);
  }

  Object key(@Nullable Object result) {
    Object key =
        operation.key == null
            ? operation.keyGenerator.generate(target, method.method, args)
            : operation.key.value(this, result);
    if (key == null) {
      throw new IllegalArgumentException(
          "Null key for "
              + operation.declared
              + ". To use parameter names in expressions, compile with -parameters.");
    }
    return key;
  }

  @Override
  public CacheOperation getOperation() {
    return operation.declared;
  }

  @Override
  public Object getTarget() {
    return target;
  }

  @Override
  public Method getMethod() {
    return method.method;
  }

  @Override
  public @Nullable Object[] getArgs() {
    return args;
  }

  public String getMethodName() {
    return method.method.getName();
  }

  public Class<?> getTargetClass() {
    return method.targetClass;
  }

  public List<? extends Cache> getCaches() {
    return targets.stream().map(Target::cache).toList();
  }
}
