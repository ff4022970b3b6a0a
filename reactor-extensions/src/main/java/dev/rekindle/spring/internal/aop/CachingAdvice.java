package dev.rekindle.spring.internal.aop;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Stands in for Spring's cache interceptor, and leaves to it the methods whose caches are not
 * Rekindle's.
 *
 * <p>Spring's interceptor reads, calls and puts in separate steps through the {@code Cache}
 * interface. No lease can span those, the subscriber's Context never gets there, and a result
 * cannot wait for an eviction.
 */
final class CachingAdvice implements MethodInterceptor {
  private final SpringCaching spring;
  private final Map<MethodClassKey, CachedMethod> methods = new ConcurrentHashMap<>();
  private volatile boolean started;

  CachingAdvice(SpringCaching spring) {
    this.spring = spring;
  }

  /** Ends the phase in which, as with Spring, nothing is cached, and analyses the known beans. */
  void start(List<Class<?>> beanClasses) {
    // It may not have had its turn yet, and only then knows the cache manager.
    spring.interceptor.afterSingletonsInstantiated();
    started = true;
    for (Class<?> type : beanClasses) {
      if (spring.source().isCandidateClass(type)) {
        for (Method method :
            ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
          if (!spring.operations(method, type).isEmpty()) {
            analysed(method, type);
          }
        }
      }
    }
  }

  private CachedMethod analysed(Method method, Class<?> targetClass) {
    MethodClassKey key = new MethodClassKey(method, targetClass);
    CachedMethod known = methods.get(key);
    if (known == null) {
      // Not computeIfAbsent: the analysis creates beans, which may call cached methods.
      known = new CachedMethod(method, targetClass, spring);
      methods.put(key, known);
    }
    return known;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    if (!started) {
      return spring.interceptor.invoke(invocation);
    }
    Object target = requireNonNull(invocation.getThis());
    CachedMethod method =
        analysed(invocation.getMethod(), AopProxyUtils.ultimateTargetClass(target));
    if (method.isForeign) {
      return spring.interceptor.invoke(invocation);
    }
    @Nullable Object[] args = spread(method.method, invocation.getArguments());
    List<Step> steps = new ArrayList<>(method.operations.size());
    for (Operation operation : method.operations) {
      Step step = new Step(operation, method, target, args);
      if (!step.resolve()) {
        return spring.interceptor.invoke(invocation);
      }
      steps.add(step);
    }
    return new Call(method, (ProxyMethodInvocation) invocation, steps).run();
  }

  /** Key generators and expressions see varargs as separate arguments. */
  private static @Nullable Object[] spread(Method method, @Nullable Object[] args) {
    if (!method.isVarArgs()) {
      return args;
    }
    int fixed = args.length - 1;
    Object[] rest = ObjectUtils.toObjectArray(args[fixed]);
    @Nullable Object[] all = Arrays.copyOf(args, fixed + rest.length, Object[].class);
    System.arraycopy(rest, 0, all, fixed, rest.length);
    return all;
  }
}
