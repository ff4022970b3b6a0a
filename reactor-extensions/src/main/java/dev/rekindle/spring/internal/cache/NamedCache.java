package dev.rekindle.spring.internal.cache;

import dev.rekindle.CodecException;
import dev.rekindle.EntryReport;
import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.operators.internal.CacheUpdate;
import dev.rekindle.operators.internal.Entries;
import dev.rekindle.operators.internal.Reads;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;

/**
 * One cache name as Spring sees it: the application's bean of that name, or else {@link
 * ValueViews}. Blocking reads miss on a thread that must not block.
 */
public final class NamedCache implements Cache {
  private final String name;
  private final RekindleCacheManager manager;
  private final SingletonSupplier<Optional<ReactiveCache<Object, Object>>> bean;
  private final ValueViews views;
  private final WriteOrder order = new WriteOrder();

  NamedCache(String name, RekindleCacheManager manager) {
    this.name = name;
    this.manager = manager;
    this.bean = SingletonSupplier.of(() -> manager.declared(name).map(NamedCache::untyped));
    this.views = manager.views(name);
  }

  /** Returns the cache that reads and writes values of a type. */
  public ReactiveCache<Object, Object> view(Supplier<Type> valueType) {
    return bean.obtain().orElseGet(() -> views.of(valueType.get()));
  }

  private ReactiveCache<Object, Object> untypedView() {
    return view(() -> Object.class);
  }

  private ReactiveCache<Object, Object> anyView() {
    return bean.obtain().or(() -> views.any()).orElseGet(this::untypedView);
  }

  @SuppressWarnings("unchecked") // As everywhere in Spring's cache, types are the caller's word.
  static ReactiveCache<Object, Object> untyped(ReactiveCache<?, ?> cache) {
    return (ReactiveCache<Object, Object>) cache;
  }

  /** Returns one of Spring's keys as the views take it. */
  public Object key(Object key) {
    return bean.obtain().isPresent() ? key : KeyText.of(manager.computedPrefix(name), key);
  }

  public CacheUpdate eviction(Object key) {
    ReactiveCache<Object, Object> cache = anyView();
    List<?> spellings =
        bean.obtain().isPresent()
            ? List.of(key)
            : KeyText.everySpellingOf(manager.computedPrefix(name), key);
    return order.write(spellings.getFirst(), CacheUpdate.of(cache, cache.invalidateAll(spellings)));
  }

  public CacheUpdate clearing() {
    ReactiveCache<?, ?> cache = getNativeCache();
    return order.write(null, CacheUpdate.of(cache, cache.clear()));
  }

  public CacheUpdate tagEviction(String tag) {
    enableTags();
    ReactiveCache<?, ?> cache = anyView();
    return order.write(null, CacheUpdate.of(cache, cache.invalidateTag(tag)));
  }

  public CacheUpdate storing(
      ReactiveCache<Object, Object> view,
      Object key,
      Object value,
      EntryTerms terms,
      long beganNanos) {
    Object cacheKey = key(key);
    return order.write(
        cacheKey, CacheUpdate.writeThrough(view, cacheKey, value, terms, beganNanos));
  }

  public WriteOrder order() {
    return order;
  }

  /** Makes the views keep a tag index, which costs writes, once an annotation needs it. */
  public void enableTags() {
    bean.obtain()
        .ifPresentOrElse(
            cache ->
                Assert.state(
                    Entries.of(cache).hasTags(),
                    () ->
                        "the bean of cache \""
                            + name
                            + "\" keeps no tags: build it with tags(...)"),
            () -> views.enableTags());
  }

  boolean hasViews() {
    return views.any().isPresent();
  }

  /** Asks the untyped view, because to a typed one the entries of other methods are unreadable. */
  public Mono<EntryReport> inspect(String rawKey) {
    return untypedView().admin().inspectRaw(rawKey);
  }

  /** Gives the configured schema version, and not the mark that a view keeps in its place. */
  public Map<String, String> settings() {
    Map<String, String> settings = new TreeMap<>(anyView().admin().settings());
    settings.put("schemaVersion", Integer.toString(views.schemaVersion()));
    return settings;
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public ReactiveCache<?, ?> getNativeCache() {
    return bean.obtain()
        .or(views::any)
        .or(() -> manager.built(name).map(NamedCache::untyped))
        .orElseGet(this::untypedView);
  }

  private Mono<ValueWrapper> find(Object cacheKey) {
    ReactiveCache<Object, Object> view = untypedView();
    return order.read(
        cacheKey,
        Mono.deferContextual(context -> Reads.peek(view, cacheKey, context))
            .map(NamedCache::wrapped));
  }

  private static ValueWrapper wrapped(Optional<Object> value) {
    return new SimpleValueWrapper(value.orElse(null));
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    return CallerThread.mayBlock() ? new CallerThread().await(find(key(key))) : null;
  }

  @Override
  @SuppressWarnings("unchecked") // Without a type, Spring's contract is an unchecked cast.
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    Class<?> expected = type == null ? Object.class : ClassUtils.resolvePrimitiveIfNecessary(type);
    if (bean.obtain().isEmpty() && CallerThread.mayBlock()) {
      views.learn(expected);
    }
    ValueWrapper found = get(key);
    Object value = found == null ? null : found.get();
    if (value != null && !expected.isInstance(value)) {
      throw new IllegalStateException(
          "cache \"%s\" holds a %s where a %s was asked for"
              .formatted(name, value.getClass().getName(), expected.getName()));
    }
    return (T) value;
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

  private Mono<Object> load(Object key, Mono<Object> loader, CallerThread caller) {
    Object cacheKey = key(key);
    return order.read(cacheKey, MethodLoader.get(untypedView(), cacheKey, loader, caller));
  }

  @Override
  public CompletableFuture<?> retrieve(Object key) {
    // What is chained to the future may block.
    return find(key(key)).toFuture().whenCompleteAsync((_, _) -> {}, VirtualThreads.EXECUTOR);
  }

  @Override
  @SuppressWarnings("unchecked") // The loader's type is the cache's.
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
    CallerThread caller = new CallerThread();
    Mono<Object> source =
        caller
            .call(loader::get)
            .flatMap(future -> Mono.fromFuture((CompletableFuture<?>) future, true));
    return (CompletableFuture<T>) caller.start(load(key, source, caller), false);
  }

  /** Prefers the untyped view, whose entries any instance can read without knowing their type. */
  private <T> Mono<T> write(Object value, Function<ReactiveCache<Object, Object>, Mono<T>> write) {
    return write
        .apply(untypedView())
        .onErrorResume(
            CodecException.class,
            refusal ->
                Mono.justOrEmpty(bean.obtain().isEmpty() ? views.typedFor(value) : Optional.empty())
                    .switchIfEmpty(Mono.error(refusal))
                    .flatMap(write));
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    Object cacheKey = key(key);
    CacheUpdate update = CacheUpdate.put(anyView(), cacheKey, value);
    if (value != null) {
      Mono<Void> put = write(value, view -> CacheUpdate.put(view, cacheKey, value).certain());
      update = update.with(put, update.inDoubt());
    }
    CallerThread.write(order.write(cacheKey, update).submit());
  }

  /** Atomic, and so at once even in a transaction. Fails on a thread that must not block. */
  @Override
  public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    Object cacheKey = key(key);
    if (value == null) {
      // A load is the only write of "no value" that cannot replace one.
      Mono<ValueWrapper> remember =
          untypedView().get(cacheKey, _ -> Mono.empty()).map(SimpleValueWrapper::new);
      return new CallerThread().await(find(cacheKey).switchIfEmpty(remember));
    }
    Mono<ValueWrapper> existing =
        untypedView().get(cacheKey).singleOptional().map(NamedCache::wrapped);
    return new CallerThread()
        .await(
            order
                .read(cacheKey, write(value, view -> view.putIfAbsent(cacheKey, value)))
                .flatMap(stored -> stored ? Mono.empty() : existing));
  }

  @Override
  public void evict(Object key) {
    CallerThread.write(eviction(key).submit());
  }

  /** Only one caller gets true. False is also "not known", as for a typed view's entry. */
  @Override
  public boolean evictIfPresent(Object key) {
    Mono<Void> eviction = eviction(key).certain();
    if (!CallerThread.mayBlock()) {
      CallerThread.write(eviction);
      return false;
    }
    Object cacheKey = key(key);
    AtomicBoolean wasPresent = new AtomicBoolean();
    Mono<?> removal = untypedView().remove(cacheKey).doOnNext(_ -> wasPresent.set(true));
    CallerThread.write(
        order.read(cacheKey, removal).onErrorComplete(CodecException.class).then(eviction));
    return wasPresent.get();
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
