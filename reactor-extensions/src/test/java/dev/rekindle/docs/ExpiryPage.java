package dev.rekindle.docs;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ExpiryTiers.Handling;
import dev.rekindle.ExpiryTiers.Tier;
import dev.rekindle.HandlerOptions;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The code in docs/expiry.md. */
final class ExpiryPage {
  record Order(String id, Instant payBy) {}

  interface Orders {
    Mono<Void> insert(Order order);

    Mono<Boolean> payIfUnpaid(String id);

    Mono<Void> cancelIfUnpaid(String id);

    Mono<Void> cancelAllIfUnpaid(List<String> ids);

    Mono<Boolean> isBeingPaid(String id);
  }

  interface Mail {
    Mono<Void> remind(Order order);
  }

  private final Orders orders;
  private final ExpiringCache<String, Order> unpaid;

  ExpiryPage(Orders orders, ExpiringCache<String, Order> unpaid) {
    this.orders = orders;
    this.unpaid = unpaid;
  }

  static Disposable start(Rekindle rekindle, Orders orders) {
    ExpiringCache<String, Order> unpaid =
        rekindle
            .cache("unpaid", String.class, Order.class)
            .ttl(Duration.ofMinutes(30))
            .reliableExpiry()
            .build();

    Disposable worker = unpaid.onExpiry(event -> orders.cancelIfUnpaid(event.key()));
    return worker;
  }

  Mono<Void> place(Order order) {
    return unpaid.put(order.id(), order, order.payBy()).then(orders.insert(order));
  }

  Mono<Boolean> pay(String id) {
    return orders.payIfUnpaid(id).delayUntil(paid -> paid ? forget(id) : Mono.empty());
  }

  Mono<Void> forget(String id) {
    return unpaid.invalidate(id).onErrorComplete();
  }

  void tuned() {
    HandlerOptions options = HandlerOptions.defaults().withConcurrency(8).withMaxAttempts(20);
    unpaid.onExpiry(event -> orders.cancelIfUnpaid(event.key()), options);
  }

  void postponing() {
    unpaid.onExpiry(event ->
        orders
            .isBeingPaid(event.key())
            .flatMap(busy ->
                busy ? event.postpone(Duration.ofMinutes(5)) : orders.cancelIfUnpaid(event.key())));
  }

  void groups(Mail mail) {
    unpaid.group("billing").onExpiry(event -> orders.cancelIfUnpaid(event.key()));
    unpaid.group("mail").onExpiry(event -> mail.remind(event.value()));
  }

  void stream() {
    unpaid
        .expirations()
        .flatMap(event -> orders.cancelIfUnpaid(event.key()).then(event.ack()).onErrorComplete(), 8)
        .subscribe();
  }

  void batches() {
    unpaid
        .expirations()
        .bufferTimeout(256, Duration.ofMillis(10), true)
        .flatMap(
            batch ->
                orders
                    .cancelAllIfUnpaid(batch.stream().map(Expiration::key).toList())
                    .then(Mono.when(batch.stream().map(Expiration::ack).toList()))
                    .onErrorComplete(),
            4)
        .subscribe();
  }

  Mono<Long> requeue() {
    Mono<Long> requeued = unpaid.admin().requeueDeadLetters("default", "java.io.IOException");
    return requeued;
  }

  static ExpiryTiers ownTable() {
    ExpiryTiers tiers =
        ExpiryTiers.of(List.of(new Tier(Duration.ofHours(1), Handling.NATIVE)), Handling.INDEXED);
    return tiers;
  }
}
