package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryStats;
import dev.rekindle.HandlerOptions;
import dev.rekindle.internal.expiry.Expiries;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@link ExpiringCache} on the layers below. */
final class RedisExpiringCache<K, V> extends RedisCache<K, V> implements ExpiringCache<K, V> {
  private final Expiries<K, V> expiries;

  RedisExpiringCache(Parts<K, V> parts, Expiries<K, V> expiries) {
    super(parts);
    this.expiries = expiries;
  }

  @Override
  public Flux<Expiration<K, V>> expirations() {
    return expiries.expirations();
  }

  @Override
  public Disposable onExpiry(
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler, HandlerOptions options) {
    return expiries.onExpiry(
        requireNonNull(handler, "handler"), requireNonNull(options, "options"));
  }

  Mono<Boolean> handlersHaveWork() {
    return expiries.handlersHaveWork();
  }

  @Override
  public Flux<DeadLetter<K, V>> deadLetters() {
    return offTheLoop(expiries.deadLetters());
  }

  @Override
  public Mono<ExpiryStats> expiryStats() {
    return offTheLoop(expiries.stats());
  }
}
