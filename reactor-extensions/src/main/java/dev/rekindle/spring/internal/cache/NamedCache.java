package dev.rekindle.spring.internal.cache;

import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.operators.internal.CacheUpdate;
import dev.rekindle.operators.internal.Reads;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;

/**
 * One cache name as Spring sees it. Stored data names no classes, so there is one typed view of the
 * name for each value type in use, unless the application declared the cache as a bean.
 *
 * <p>Annotations use the views. Spring's own interface carries no type, so it relies on the name
 * having just one; until one is known, reads miss. Its blocking reads also miss on a thread that
 * must not block.
 */
public final class NamedCache implements Cache {
  private final String name;
  private final RekindleCacheManager manager;
  private final SingletonSupplier<Optional<ReactiveCache<?, ?>>> declared;
  private final Map<Type, ReactiveCache<?, ?>> views = new ConcurrentHashMap<>();
  private final SingletonSupplier<ReactiveCache<?, ?>> keysOnly;
  private final SingletonSupplier<ReactiveCache<?, ?>> tagsOnly;
  private final WriteOrder order = new WriteOrder();
  private volatile boolean tagged;

  NamedCache(String name, RekindleCacheManager manager) {
    this.name = name;
    this.manager = manager;
    this.declared = SingletonSupplier.of(() -> manager.declared(name));
    this.tagsOnly = SingletonSupplier.of(() -> manager.build(name, byte[].class, true));
    this.keysOnly =
        SingletonSupplier.of(
            () -> anyView().orElseGet(() -> manager.build(name, byte[].class, tagged)));
  }

  /** Returns the cache that reads and writes values of a type. */
  public ReactiveCache<Object, Object> view(Supplier<Type> valueType) {
    return untyped(
        declared
            .obtain()
            .orElseGet(() ->
                views.computeIfAbsent(valueType.get(), type -> manager.build(name, type, tagged))));
  }

  /** Returns one of Spring's keys as the views take it. */
  public Object key(Object key) {
    return declared.obtain().isPresent() ? key : KeyText.of(manager.computedPrefix(name), key);
  }

  public CacheUpdate eviction(Object key) {
    ReactiveCache<Object, Object> cache = untyped(keysOnly.obtain());
    Mono<Void> invalidation =
        declared.obtain().isPresent()
            ? cache.invalidate(key)
            : cache.invalidateAll(KeyText.everySpellingOf(manager.computedPrefix(name), key));
    return order.write(key(key), CacheUpdate.of(cache, invalidation));
  }

  public CacheUpdate clearing() {
    ReactiveCache<?, ?> cache = getNativeCache();
    return order.write(null, CacheUpdate.of(cache, cache.clear()));
  }

  public CacheUpdate tagEviction(String tag) {
    ReactiveCache<?, ?> cache = anyView().orElseGet(tagsOnly::obtain);
    return order.write(null, CacheUpdate.of(cache, cache.invalidateTag(tag)));
  }

  public CacheUpdate storing(
      ReactiveCache<Object, Object> view, Object key, Object value, EntryTerms terms) {
    Object cacheKey = key(key);
    return order.write(cacheKey, CacheUpdate.put(view, cacheKey, value, terms));
  }

  public WriteOrder order() {
    return order;
  }

  /** Makes the views keep a tag index, which costs writes, once an annotation needs it. */
  public void enableTags() {
    if (tagged) {
      return;
    }
    Optional<ReactiveCache<?, ?>> bean = declared.obtain();
    Assert.state(
        bean.isEmpty() || (bean.get() instanceof EntryTerms.Writer<?, ?> it && it.hasTags()),
        () -> "the bean of cache \"" + name + "\" keeps no tags: build it with tags(...)");
    views.replaceAll((type, _) -> manager.build(name, type, true));
    tagged = true;
  }

  @SuppressWarnings("unchecked") // As everywhere in Spring's cache, types are the caller's word.
  private static ReactiveCache<Object, Object> untyped(ReactiveCache<?, ?> cache) {
    return (ReactiveCache<Object, Object>) cache;
  }

  private Optional<ReactiveCache<?, ?>> anyView() {
    return declared.obtain().or(() -> views.values().stream().findAny());
  }

  private Optional<ReactiveCache<Object, Object>> onlyView() {
    if (views.size() > 1) {
      throw new IllegalStateException(
          "cache \"" + name + "\" holds " + views.keySet() + ": call get(key, type) to choose one");
    }
    return anyView().map(NamedCache::untyped);
  }

  /** Prefers a type that is already in use, since it may have the generics that a class lacks. */
  private Type typeFor(Class<?> type) {
    for (Type known : views.keySet()) {
      if (ResolvableType.forType(known).toClass().isAssignableFrom(type)) {
        return known;
      }
    }
    if (type == Object.class || type.getTypeParameters().length > 0) {
      throw new IllegalArgumentException(
          "cache \""
              + name
              + "\" cannot tell the full type of a "
              + type.getName()
              + ": declare the cache as a ReactiveCache bean");
    }
    return type;
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public ReactiveCache<?, ?> getNativeCache() {
    return anyView().or(() -> manager.built(name)).orElseGet(keysOnly::obtain);
  }

  private Mono<Object> read(ReactiveCache<Object, Object> view, Object key) {
    Object cacheKey = key(key);
    return order.read(
        cacheKey, Mono.deferContextual(context -> Reads.peek(view, cacheKey, context)));
  }

  private @Nullable Object readNow(ReactiveCache<Object, Object> view, Object key) {
    return CallerThread.mayBlock() ? new CallerThread().await(read(view, key)) : null;
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    return onlyView().map(view -> readNow(view, key)).map(SimpleValueWrapper::new).orElse(null);
  }

  @Override
  @SuppressWarnings("unchecked") // Without a type, Spring's contract is an unchecked cast.
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    if (type == null || type == Object.class) {
      return (T) onlyView().map(view -> readNow(view, key)).orElse(null);
    }
    Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(type);
    return (T) boxed.cast(readNow(view(() -> typeFor(boxed)), key));
  }

  @Override
  @SuppressWarnings("unchecked") // The loader's type is the cache's.
  public <T> @Nullable T get(Object key, Callable<T> loader) {
    if (!CallerThread.mayBlock()) {
      return (T) call(key, loader);
    }
    CallerThread caller = new CallerThread();
    return (T) caller.await(load(key, caller.call(() -> call(key, loader)), caller));
  }

  private static @Nullable Object call(Object key, Callable<?> loader) {
    try {
      return loader.call();
    } catch (Exception e) {
      throw new ValueRetrievalException(key, loader, e);
    }
  }

  private Mono<Object> load(Object key, Mono<Object> loader, @Nullable CallerThread caller) {
    Function<Object, Mono<Object>> learnType = value -> store(key, value).thenReturn(value);
    return onlyView()
        .map(view -> order.read(key(key), MethodLoader.get(view, key(key), loader, caller)))
        .orElseGet(() -> loader.flatMap(learnType));
  }

  @Override
  public CompletableFuture<?> retrieve(Object key) {
    return Mono.justOrEmpty(onlyView())
        .flatMap(view -> read(view, key))
        .map(SimpleValueWrapper::new)
        .toFuture();
  }

  @Override
  @SuppressWarnings("unchecked") // The loader's type is the cache's.
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
    return (CompletableFuture<T>) load(key, Mono.fromFuture(loader), null).toFuture();
  }

  private Mono<Void> store(Object key, Object value) {
    return storing(view(() -> typeFor(value.getClass())), key, value, EntryTerms.NONE).submit();
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    CallerThread.write(value == null ? eviction(key).submit() : store(key, value));
  }

  /** Atomic, and so at once even in a transaction. Fails on a thread that must not block. */
  @Override
  public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    if (value == null) {
      return get(key);
    }
    ReactiveCache<Object, Object> view = view(() -> typeFor(value.getClass()));
    return view.putIfAbsent(key(key), value)
        .flatMap(stored -> stored ? Mono.empty() : view.get(key(key)).singleOptional())
        .map(existing -> new SimpleValueWrapper(existing.orElse(null)))
        .block();
  }

  @Override
  public void evict(Object key) {
    CallerThread.write(eviction(key).submit());
  }

  @Override
  public boolean evictIfPresent(Object key) {
    CallerThread.write(eviction(key).certain());
    return false; // To Spring, "not known".
  }

  @Override
  public void clear() {
    CallerThread.write(clearing().submit());
  }

  @Override
  public boolean invalidate() {
    CallerThread.write(clearing().certain());
    return false;
  }
}
