package dev.rekindle.spring.internal.aop;

import dev.rekindle.Codec;
import dev.rekindle.CodecException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.spring.CacheEvictTagged;
import dev.rekindle.spring.internal.cache.NamedCache;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.function.SingletonSupplier;

/** One annotation on one method, with all that does not depend on the arguments worked out. */
final class DeclaredOperation {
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

  /** The key by which the eviction that {@link CacheEvictTagged} stands for is told from others. */
  private static final String BY_TAG = CacheEvictTagged.class.getAnnotation(CacheEvict.class).key();

  final CacheOperation operation;
  final Kind kind;
  final boolean allEntries;
  final KeyGenerator keyGenerator;
  final @Nullable CacheExpression key;
  final @Nullable CacheExpression condition;
  final @Nullable CacheExpression unless;

  /** Null unless it evicts by tag. */
  final @Nullable TagExpressions evictedTags;

  private final Type valueType;
  private final boolean usesTags;
  private final CacheResolver resolver;
  private final boolean resolvesPerCall;
  private final @Nullable List<NamedCache> fixedCaches;

  /** Made after start-up has seen every method, and so knows which caches have tags. */
  private final SingletonSupplier<List<Target>> fixedTargets;

  DeclaredOperation(
      CacheOperation operation,
      Type valueType,
      boolean tagsEntries,
      ExpressionFactory expressions,
      SpringCaching spring) {
    this.operation = operation;
    this.valueType = valueType;
    this.kind =
        switch (operation) {
          case CacheEvictOperation evict ->
              evict.isBeforeInvocation() ? Kind.EVICT_BEFORE : Kind.EVICT_AFTER;
          case CachePutOperation _ -> Kind.PUT;
          default -> Kind.READ;
        };
    this.unless =
        switch (operation) {
          case CachePutOperation put -> expressions.condition(put.getUnless());
          case CacheableOperation read -> expressions.condition(read.getUnless());
          default -> null;
        };
    boolean hasResult = kind == Kind.PUT || kind == Kind.EVICT_AFTER;
    this.allEntries = operation instanceof CacheEvictOperation evict && evict.isCacheWide();
    CacheEvictTagged tagged =
        allEntries && operation.getKey().equals(BY_TAG)
            ? AnnotatedElementUtils.findMergedAnnotation(expressions.method, CacheEvictTagged.class)
            : null;
    this.evictedTags =
        tagged == null ? null : TagExpressions.atLeastOne(tagged.tags(), hasResult, expressions);
    this.usesTags = evictedTags != null || (tagsEntries && stores());
    this.key = allEntries ? null : expressions.key(operation.getKey(), hasResult);
    this.condition = expressions.condition(operation.getCondition());
    this.keyGenerator = spring.keyGenerator(operation);
    this.resolver = spring.resolver(operation);
    this.resolvesPerCall = resolver.getClass() != SimpleCacheResolver.class;
    this.fixedCaches =
        resolvesPerCall
            ? null
            : ours(spring.cachesNamedBy(operation, (SimpleCacheResolver) resolver));
    this.fixedTargets = SingletonSupplier.of(() -> targets(Objects.requireNonNull(fixedCaches)));
  }

  /** Returns whether some other cache manager serves this operation, whatever the arguments. */
  boolean isForeign() {
    return !resolvesPerCall && fixedCaches == null;
  }

  boolean stores() {
    return kind == Kind.READ || kind == Kind.PUT;
  }

  /** Builds the views now, so that bad settings show at start-up. */
  void prepare() {
    if (fixedCaches != null) {
      fixedTargets.obtain();
    } else if (resolvesPerCall && stores()) {
      warmCodec();
    }
  }

  /** A resolver's caches are built at the call, perhaps on an event loop, so that must be quick. */
  private void warmCodec() {
    try {
      var _ = Codec.of(valueType).decode(new byte[0]);
    } catch (CodecException _) {
      // These bytes are no value, but the codec has done what it does once for each type.
    }
  }

  /** Returns the caches for one call, or null unless they are all Rekindle's. */
  @Nullable List<Target> targets(CacheOperationInvocationContext<?> call) {
    if (!resolvesPerCall) {
      return fixedTargets.obtain();
    }
    List<NamedCache> caches = ours(resolver.resolveCaches(call));
    return caches == null ? null : targets(caches);
  }

  private List<Target> targets(List<NamedCache> caches) {
    return caches.stream()
        .map(cache -> new Target(cache, stores() ? cache.view(() -> valueType) : null))
        .toList();
  }

  private @Nullable List<NamedCache> ours(Collection<? extends @Nullable Cache> caches) {
    List<NamedCache> named = new ArrayList<>(caches.size());
    for (Cache cache : caches) {
      if (cache instanceof NamedCache ours) {
        named.add(ours);
      }
    }
    if (named.isEmpty() || named.size() < caches.size()) {
      return null;
    }
    if (usesTags) {
      named.forEach(NamedCache::enableTags);
    }
    return named;
  }

  boolean needsResult() {
    return kind == Kind.PUT
        || (evictedTags != null && evictedTags.mentionResult())
        || Stream.of(key, condition).anyMatch(it -> it != null && it.mentionsResult());
  }
}
