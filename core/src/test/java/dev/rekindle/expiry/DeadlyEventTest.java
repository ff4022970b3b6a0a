package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.DeadLetter;
import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An event that kills every consumer which handles it is parked, and no other with it. */
class DeadlyEventTest extends ExpiryFixture {
  private final RedisServer server = ownServer();
  private final ExpiringCache<String, String> cache = expiring().build();
  private final Set<String> handled = ConcurrentHashMap.newKeySet();

  @ParameterizedTest
  @CsvSource({"1, 2", "3, 3", "100, 10"})
  void itsNeighboursAreHandled(int maxAttempts, int expectedDeaths) {
    putDue(cache, keys(20));
    putDue(cache, List.of("deadly"));

    int deaths = 0;
    while (deaths <= 100 && diesWhileConsuming(maxAttempts)) {
      deaths++;
      stored.age(VISIBILITY);
    }

    DeadLetter<String, String> letter = await(cache.deadLetters().single());
    assertThat(letter.rawKey()).isEqualTo("deadly");
    assertThat(letter.reason()).isEqualTo("abandoned");
    assertThat(handled).hasSameElementsAs(keys(20));
    assertThat(deaths).isEqualTo(expectedDeaths);
  }

  /** To Redis, a consumer whose network is cut for good has died. */
  private boolean diesWhileConsuming(int maxAttempts) {
    AtomicBoolean dead = new AtomicBoolean();
    try (TcpProxy network = TcpProxy.to(server);
        Rekindle instance = connect(network.uri())) {
      expiringOn(instance)
          .emitOn(Schedulers.boundedElastic())
          .build()
          .onExpiry(
              event -> {
                if (event.key().equals("deadly")) {
                  network.cut();
                  dead.set(true);
                }
                return Mono.delay(Duration.ofMillis(20))
                    .filter(_ -> !dead.get())
                    .doOnNext(_ -> handled.add(event.key()))
                    .switchIfEmpty(Mono.never());
              },
              QUICK_RETRIES.withMaxAttempts(maxAttempts));
      eventually(() -> {
        if (!dead.get()) {
          assertWork(cache, 0, 0, 1);
        }
      });
    }
    return dead.get();
  }
}
