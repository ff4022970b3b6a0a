package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.testing.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A consumer that dies without a word loses nothing. */
class KilledConsumerTest extends ExpiryFixture {
  private static final int EVENTS = 3000;

  @Test
  void theEventsOfAProcessKilledMidStreamGoToAnother(@TempDir Path folder) throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(EVENTS));
    Path journal = Files.createFile(folder.resolve("handled"));
    ChildJvm victim =
        closeLater(ChildJvm.start(Victim.class, stored.redis().uri(), name, journal.toString()));
    victim.awaitLine("stuck");

    victim.kill();

    Inbox<String> redelivered = new Inbox<>();
    Inbox<String> survivor = new Inbox<>();
    cache.onExpiry(event ->
        Mono.fromRunnable(() -> (event.attempt() > 1 ? redelivered : survivor).add(event.key())));
    eventually(() -> assertNoWork(cache));
    List<String> byVictim = Files.readAllLines(journal);
    assertThat(byVictim).isNotEmpty();
    assertThat(redelivered.unread()).isNotEmpty();
    Set<String> handled = new HashSet<>(byVictim);
    handled.addAll(survivor.unread());
    handled.addAll(redelivered.unread());
    assertThat(handled).isEqualTo(Set.copyOf(keys(EVENTS)));
  }

  /** Journals what it handles, but never finishes every 200th event, so it dies holding some. */
  static final class Victim {
    public static void main(String[] args) throws InterruptedException {
      AtomicInteger calls = new AtomicInteger();
      connect(args[0])
          .cache(args[1], String.class, String.class)
          .ttl(HOUR)
          .reliableExpiry()
          .visibilityTimeout(Duration.ofSeconds(1))
          .emitOn(Schedulers.boundedElastic())
          .build()
          .onExpiry(
              event -> {
                int call = calls.incrementAndGet();
                if (call == 600) {
                  System.out.println("stuck");
                }
                return call % 200 == 0
                    ? Mono.never()
                    : Mono.fromRunnable(() -> append(Path.of(args[2]), event.key()));
              },
              8);
      Thread.sleep(PATIENCE.toMillis());
    }

    private static void append(Path journal, String key) {
      try {
        Files.writeString(journal, key + "\n", StandardOpenOption.APPEND);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
