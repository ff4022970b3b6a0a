package dev.rekindle.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.spring.test.AutoConfigureTestRedis;
import dev.rekindle.test.RekindleExtension;
import dev.rekindle.test.TestRedis;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import reactor.core.publisher.Mono;

/** The code in docs/your-tests.md. It is compiled, and never run. */
@SuppressWarnings("ClassCanBeStatic") // JUnit would run a static one.
final class YourTestsPage {
  @ExtendWith(RekindleExtension.class)
  class CheckoutTest {
    @Test
    void anUnpaidOrderIsCancelledAfter30Minutes(Rekindle rekindle, TestRedis redis) {
      Checkout checkout = new Checkout(rekindle);
      checkout.place("order-1").block();

      redis.advance(Duration.ofMinutes(30));

      assertThat(checkout.isCancelled("order-1")).isTrue();
    }
  }

  @SpringBootTest
  @AutoConfigureTestRedis
  class OrdersTest {
    @Autowired TestRedis redis;
  }

  private static final class Checkout {
    private final Set<String> cancelled = ConcurrentHashMap.newKeySet();
    private final ExpiringCache<String, String> unpaid;

    Checkout(Rekindle rekindle) {
      unpaid =
          rekindle
              .cache("unpaid", String.class, String.class)
              .ttl(Duration.ofMinutes(30))
              .reliableExpiry()
              .build();
      unpaid.onExpiry(event -> Mono.fromRunnable(() -> cancelled.add(event.key())));
    }

    Mono<Void> place(String order) {
      return unpaid.put(order, "unpaid");
    }

    boolean isCancelled(String order) {
      return cancelled.contains(order);
    }
  }
}
