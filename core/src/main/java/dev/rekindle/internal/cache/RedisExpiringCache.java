package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryAdmin;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.ExpiryStats;
import dev.rekindle.HandlerOptions;
import dev.rekindle.internal.expiry.Expiries;
import dev.rekindle.internal.writing.Remover;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@link ExpiringCache} on the layers below. */
final class RedisExpiringCache<K, V> extends RedisCache<K, V> implements ExpiringCache<K, V> {
  private final Expiries<K, V> expiries;
  private final ExpiryGroup<K, V> defaultGroup;
  private final ExpiryAdmin<K> admin;
  private final Remover<K, V> remover;

  RedisExpiringCache(Parts<K, V> parts, Expiries<K, V> expiries) {
    super(parts);
    this.expiries = expiries;
    this.defaultGroup = expiries.group(DEFAULT);
    this.admin = new GroupAdmin<>(parts, expiries);
    this.remover = new Remover<>(parts.name(), parts.encoding(), parts.writes());
  }

  @Override
  public Mono<V> remove(K key) {
    return emitted(remover.remove(requireNonNull(key, "key")));
  }

  @Override
  public Flux<Expiration<K, V>> expirations() {
    return defaultGroup.expirations();
  }

  @Override
  public Disposable onExpiry(
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler, HandlerOptions options) {
    return defaultGroup.onExpiry(handler, options);
  }

  @Override
  public ExpiryGroup<K, V> group(String name) {
    return expiries.group(name);
  }

  @Override
  public ExpiryAdmin<K> admin() {
    return admin;
  }

  Mono<Boolean> handlersHaveWork() {
    return expiries.handlersHaveWork();
  }

  @Override
  public Flux<DeadLetter<K, V>> deadLetters() {
    return defaultGroup.deadLetters();
  }

  @Override
  public Mono<ExpiryStats> expiryStats() {
    return defaultGroup.expiryStats();
  }
}
