package dev.rekindle.spring.internal.aop;

import dev.rekindle.ReactiveCache;
import dev.rekindle.spring.internal.cache.NamedCache;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleCacheResolver;

/** One annotation on one method, with all that does not depend on the arguments worked out. */
final class Operation {
  enum Kind {
    EVICT_BEFORE,
    READ,
    PUT,
    EVICT_AFTER
  }

  /** One of an operation's caches, with the view for the method's values unless it only evicts. */
  record Target(NamedCache cache, @Nullable ReactiveCache<Object, Object> typed) {
    ReactiveCache<Object, Object> view() {
      return Objects.requireNonNull(typed);
    }
  }

  final CacheOperation declared;
  final Kind kind;
  final boolean allEntries;
  final KeyGenerator keyGenerator;
  final @Nullable CacheExpression key;
  final @Nullable CacheExpression condition;
  final @Nullable CacheExpression unless;

  private final ReturnType returnType;
  private final CacheResolver resolver;
  private final boolean resolvesPerCall;
  private final @Nullable List<Target> fixedTargets;

  Operation(CacheOperation declared, Method method, ReturnType returnType, SpringCaching spring) {
    this.declared = declared;
    this.returnType = returnType;
    String unlessText = null;
    if (declared instanceof CacheEvictOperation evict) {
      kind = evict.isBeforeInvocation() ? Kind.EVICT_BEFORE : Kind.EVICT_AFTER;
    } else if (declared instanceof CachePutOperation put) {
      kind = Kind.PUT;
      unlessText = put.getUnless();
    } else {
      kind = Kind.READ;
      unlessText = ((CacheableOperation) declared).getUnless();
    }
    this.allEntries = declared instanceof CacheEvictOperation evict && evict.isCacheWide();
    this.key = CacheExpression.parse(declared.getKey(), method, spring.expressions);
    this.condition = CacheExpression.parse(declared.getCondition(), method, spring.expressions);
    this.unless = CacheExpression.parse(unlessText, method, spring.expressions);
    this.keyGenerator = spring.keyGenerator(declared);
    this.resolver = spring.resolver(declared);
    this.resolvesPerCall = resolver.getClass() != SimpleCacheResolver.class;
    this.fixedTargets =
        resolvesPerCall
            ? null
            : ours(spring.cachesNamedBy(declared, (SimpleCacheResolver) resolver));
  }

  /** Returns whether some other cache manager serves this operation, whatever the arguments. */
  boolean isForeign() {
    return !resolvesPerCall && fixedTargets == null;
  }

  /** Returns the caches for one call, or null unless they are all Rekindle's. */
  @Nullable List<Target> targets(CacheOperationInvocationContext<?> call) {
    return resolvesPerCall ? ours(resolver.resolveCaches(call)) : fixedTargets;
  }

  private @Nullable List<Target> ours(Collection<? extends @Nullable Cache> caches) {
    List<Target> targets = new ArrayList<>(caches.size());
    for (Cache cache : caches) {
      if (cache instanceof NamedCache named) {
        boolean hasValues = kind == Kind.READ || kind == Kind.PUT;
        targets.add(new Target(named, hasValues ? named.view(returnType::valueType) : null));
      }
    }
    return targets.isEmpty() || targets.size() < caches.size() ? null : targets;
  }

  boolean needsResult() {
    return kind == Kind.PUT
        || Stream.of(key, condition).anyMatch(it -> it != null && it.mentionsResult());
  }
}
