package dev.rekindle.shop;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.spring.OnExpiry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

/** Orders that cancel themselves when they are not paid in time. */
@Service
class Orders {
  private final OrderTable table;
  private final ExpiringCache<Long, Order> unpaid;
  private final ShopProperties properties;
  private final InstantSource clock;

  Orders(
      OrderTable table,
      ExpiringCache<Long, Order> unpaid,
      ShopProperties properties,
      InstantSource clock) {
    this.clock = clock;
    this.table = table;
    this.unpaid = unpaid;
    this.properties = properties;
  }

  /** The deadline is stored first, so that no crash leaves an order without one. */
  Mono<Order> place(Product product, UUID customer) {
    return table
        .nextId()
        .map(id ->
            new Order(id, product.name(), product.cents(), payBy(), Order.Status.UNPAID, null))
        .delayUntil(order -> unpaid.put(order.id(), order, order.payBy()))
        .delayUntil(order -> table.insert(order, customer));
  }

  /** The database decides between payment and cancellation; removing only saves an event. */
  Mono<Void> pay(long id) {
    return table
        .markPaid(id)
        .filter(paid -> paid)
        .flatMap(_ -> unpaid.invalidate(id).onErrorComplete());
  }

  /** An order that is not in the database yet is an error, so that its event is retried. */
  @OnExpiry("unpaid")
  public Mono<Order> cancel(Expiration<Long, Order> event) {
    long lateMillis = Duration.between(event.deadline(), clock.instant()).toMillis();
    return table.markCancelled(event.key(), lateMillis).then(find(event.key())).single();
  }

  Mono<Order> find(long id) {
    return table.find(id);
  }

  private Instant payBy() {
    return clock.instant().plus(properties.paymentWindow()).truncatedTo(ChronoUnit.MILLIS);
  }
}
