package dev.rekindle.docs;

import dev.rekindle.Codec;
import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import java.time.Duration;

/** The code in docs/values.md. */
final class ValuesPage {
  record OrderInEuros(long id, long euros) {}

  record Order(long id, long cents) {}

  private ValuesPage() {}

  static ExpiringCache<Long, Order> upgraded(Rekindle rekindle) {
    ExpiringCache<Long, Order> unpaid =
        rekindle
            .cache("unpaid", Long.class, Order.class)
            .ttl(Duration.ofMinutes(30))
            .reliableExpiry()
            .schemaVersion(1)
            .upgrade(0, Codec.of(OrderInEuros.class), old -> new Order(old.id(), old.euros() * 100))
            .build();
    return unpaid;
  }
}
