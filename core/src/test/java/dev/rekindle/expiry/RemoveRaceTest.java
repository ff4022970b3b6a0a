package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A payment that arrives as its order expires: one of them gets the entry. */
class RemoveRaceTest extends ExpiryFixture {
  private static final int RACES = 10_000;

  @ParameterizedTest
  @EnumSource(names = {"STANDALONE", "CLUSTER"})
  void removeRacingTheDeadlineHasExactlyOneWinnerEachTime(Topology topology) {
    use(topology.shared());
    ExpiringCache<String, String> shop = expiring().build();
    Inbox<String> expired = new Inbox<>();
    expiring().build().onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.value())), 256);
    Random random = new Random(7);

    List<String> removed =
        await(
            Flux.fromIterable(keys(RACES))
                .flatMap(key -> race(shop, key, random), 256)
                .collectList());

    eventually(() -> assertThat(stored.keys()).isEmpty());
    List<String> winners = new ArrayList<>(removed);
    winners.addAll(expired.unread());
    assertThat(winners.stream().sorted().toList())
        .isEqualTo(keys(RACES).stream().sorted().toList());
    assertThat(removed).as("races that remove won").isNotEmpty();
    assertThat(expired.unread()).as("races that the deadline won").isNotEmpty();
  }

  /** Aims from well before the deadline to just after it, so that a slow machine also hits it. */
  private static Mono<String> race(ExpiringCache<String, String> cache, String key, Random random) {
    int doublings = random.nextInt(50) == 0 ? 5 : 0; // On a busy machine, a call can take 40 ms.
    int ttl = 1 + random.nextInt(40 << doublings);
    int aim = Math.max(0, ttl + 2 - random.nextInt(1 << (doublings + random.nextInt(7))));
    return cache
        .put(key, key, Duration.ofMillis(ttl))
        .then(Mono.delay(Duration.ofMillis(aim)))
        .then(cache.remove(key));
  }
}
