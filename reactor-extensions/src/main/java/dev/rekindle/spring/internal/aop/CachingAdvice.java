package dev.rekindle.spring.internal.aop;

import static java.util.Objects.requireNonNull;

import dev.rekindle.spring.CacheEntry;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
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
  /** All repositories have one target class, and can inherit one method with different types. */
  private record Site(Method method, Class<?> receiver, Class<?> targetClass) {}

  private final SpringCaching spring;
  private final Map<Site, CachedMethod> methods = new ConcurrentHashMap<>();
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
      // The methods of a JDK proxy have neither annotations nor generic types.
      Stream.of(Proxy.isProxyClass(type) ? type.getInterfaces() : new Class<?>[] {type})
          .filter(spring.source()::isCandidateClass)
          .forEach(this::analyseAll);
    }
    methods.values().forEach(CachedMethod::prepare);
  }

  private void analyseAll(Class<?> type) {
    for (Method method :
        ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
      if (!spring.operations(method, type).isEmpty()
          || method.isAnnotationPresent(CacheEntry.class)) {
        analysed(new Site(method, type, type));
      }
    }
  }

  private CachedMethod analysed(Site site) {
    CachedMethod known = methods.get(site);
    if (known == null) {
      // Not computeIfAbsent: the analysis creates beans, which may call cached methods.
      known = new CachedMethod(site.method(), site.receiver(), site.targetClass(), spring);
      methods.put(site, known);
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
        analysed(
            new Site(
                invocation.getMethod(),
                target.getClass(),
                AopProxyUtils.ultimateTargetClass(target)));
    if (method.isForeign) {
      return spring.interceptor.invoke(invocation);
    }
    @Nullable Object[] args = spread(method.method, invocation.getArguments());
    List<BoundOperation> operations = new ArrayList<>(method.operations.size());
    for (DeclaredOperation declared : method.operations) {
      BoundOperation operation = new BoundOperation(declared, method, target, args);
      if (!operation.resolve()) {
        return spring.interceptor.invoke(invocation);
      }
      operations.add(operation);
    }
    return new InterceptedCall(method, (ProxyMethodInvocation) invocation, operations).run();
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
