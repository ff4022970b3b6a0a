package dev.rekindle.spring.internal.aop;

import dev.rekindle.spring.internal.aop.DeclaredOperation.Target;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;

/** One operation in one call. Its getters are what expressions know as {@code #root}. */
final class BoundOperation implements CacheOperationInvocationContext<CacheOperation> {
  final DeclaredOperation declared;
  final CachedMethod method;
  private final Object target;
  private final @Nullable Object[] args;
  private List<Target> targets = List.of();

  BoundOperation(
      DeclaredOperation declared, CachedMethod method, Object target, @Nullable Object[] args) {
    this.declared = declared;
    this.method = method;
    this.target = target;
    this.args = args;
  }

  /** Finds the caches, and returns whether they are all Rekindle's. */
  boolean resolve() {
    List<Target> resolved = declared.targets(this);
    if (resolved != null) {
      targets = resolved;
    }
    return resolved != null;
  }

  /** Returns this operation as it would be in a call with one other argument. */
  BoundOperation with(int index, @Nullable Object argument) {
    @Nullable Object[] changed = args.clone();
    changed[index] = argument;
    BoundOperation other = new BoundOperation(declared, method, target, changed);
    other.targets = targets;
    return other;
  }

  List<Target> targets() {
    return targets;
  }

  boolean applies(@Nullable Object result) {
    return declared.condition == null || declared.condition.holds(this, result);
  }

  boolean vetoes(@Nullable Object result) {
    return declared.unless != null && declared.unless.holds(this, result);
  }

  Object key(@Nullable Object result) {
    Object key =
        declared.key == null
            ? declared.keyGenerator.generate(target, method.method, args)
            : declared.key.value(this, result);
    if (key == null) {
      throw new IllegalArgumentException("Null key for " + declared.operation);
    }
    return key;
  }

  @Override
  public CacheOperation getOperation() {
    return declared.operation;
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
