package dev.rekindle.shop;

import dev.rekindle.ExpiringCache;
import dev.rekindle.test.TestRedis;
import java.time.Duration;

/** What the shop's tests share. */
final class Shops {
  static final Duration PATIENCE = Duration.ofMinutes(1);

  private Shops() {}

  /** Starts a shop whose orders have half an hour to be paid. */
  static RunningShop on(TestRedis redis) {
    return new RunningShop(redis.uri(), redis.clock(), patientSettings("30m"));
  }

  /** Timeouts and a TTL that a busy machine does not run into. */
  static String[] patientSettings(String paymentWindow) {
    return new String[] {
      "--shop.payment-window=" + paymentWindow,
      "--rekindle.command-timeout=1m",
      "--rekindle.connect-timeout=1m",
      "--rekindle.caches.products.lease-time=1m",
      "--rekindle.caches.products.ttl=1h"
    };
  }

  @SuppressWarnings("unchecked") // The shop has one expiring cache.
  static ExpiringCache<Long, Order> unpaid(RunningShop shop) {
    return shop.bean(ExpiringCache.class);
  }
}
