package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.testing.RedisServer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A Redis that has lost its data has lost the groups, and their consumers make them again. */
class RejoiningTest extends ExpiryFixture {
  private final RedisServer server = ownServer();

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true"})
  void aConsumerRejoinsAtOnceEvenIfItHasNoRoomForEvents(boolean saturated, boolean restart) {
    Inbox<String> mailed = new Inbox<>();
    Sinks.Empty<Void> finish = Sinks.empty();
    ExpiringCache<String, String> mailer = expiring().build();
    mailer
        .group("mail")
        .onExpiry(
            event -> {
              mailed.add(event.key());
              return saturated ? finish.asMono() : Mono.empty();
            },
            1);
    putDue(mailer, List.of("first"));
    mailed.next();

    if (restart) {
      server.restart();
    } else {
      server.commands().flushall();
    }

    ExpiringCache<String, String> cache = expiring().build();
    eventually(
        () -> assertThat(await(cache.admin().groups().collectList())).containsExactly("mail"));
    await(cache.admin().createGroup("billing"));
    putDue(cache, keys(20));
    assertThat(claim(cache.group("billing"), 20))
        .extracting(Expiration::key)
        .hasSameElementsAs(keys(20));
    finish.tryEmitEmpty().orThrow();
    assertThat(mailed.next(20)).hasSameElementsAs(keys(20));
  }
}
