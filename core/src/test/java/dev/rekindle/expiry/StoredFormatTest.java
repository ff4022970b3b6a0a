package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.ScriptOutputType;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Data in format {@code 0xF9}, written here byte by byte without Rekindle. Every later release must
 * open it, so these scripts never change.
 */
class StoredFormatTest extends ExpiryFixture {
  private static final String START =
      """
      local call, name, now = redis.call, ARGV[1], redis.call('TIME')[1] * 1000
      local function entry(written, stamp, lifetime, value)
        return struct.pack('>BI6c1c8I6I2', 0xF9, written, 'V', stamp, lifetime, 0) .. value
      end
      """;

  private final RedisServer server = ownServer();

  private void store(String script) {
    server.commands().eval(START + script, ScriptOutputType.VALUE, new String[0], name);
  }

  @Test
  void entriesAndTheirTagsAreRead() {
    store(
        """
        for id, tag in pairs({a = 'red', b = 'blue'}) do
          local packed, expiry = struct.pack('>I2c0', #tag, tag), now + 3600000
          call('SET', name .. ':' .. id, entry(now, 'stamp--' .. id, 3600000, 'value of ' .. id), 'PX', 3600000)
          call('HSET', name .. '#tagged', id, struct.pack('>I6I6I7', expiry, expiry, now * 1000) .. packed)
          call('ZADD', name .. '#tags', 0, 't' .. packed .. id, 0, 'e' .. struct.pack('>I6', expiry) .. id)
        end
        """);
    ReactiveCache<String, String> cache = ordinary().tags((key, value) -> List.of()).build();
    assertThat(await(cache.get("a"))).isEqualTo("value of a");

    await(cache.invalidateTag("red"));

    assertThat(await(cache.get("a"))).isNull();
    assertThat(await(cache.get("b"))).isEqualTo("value of b");
  }

  @Test
  void eventsInEveryStateAreDelivered() {
    store(
        """
        local function overdue(stamp, value) return entry(now - 2000, stamp, 1000, value) end
        call('SET', name .. ':filed', overdue('stamp--1', 'one'))
        call('ZADD', name .. '#due:60000', now - 1000, 'filed')

        call('RPUSH', name .. '#claim:c', overdue('stamp--2', 'two'), overdue('stamp--3', 'three'), 'done', 'claimed')
        call('ZADD', name .. '#claims', now - 1, 'c')
        call('HSET', name .. '#acks', 'c', '10', 'open', 1)

        call('HSET', name .. '#events', 'stamp--4pending', struct.pack('>I4B', 4, 0) .. overdue('stamp--4', 'four'))
        call('ZADD', name .. '#pending', now - 1, 'stamp--4pending')

        call('HSET', name .. '#events', 'stamp--5dead', struct.pack('>I4Bc0', 10, 3, 'why') .. overdue('stamp--5', 'five'))
        call('ZADD', name .. '#dead', 0, 'stamp--5dead')
        """);
    ExpiringCache<String, String> cache = expiring().build();

    List<Expiration<String, String>> events = claim(cache, 3);
    ack(events);

    assertThat(events)
        .extracting(Expiration::key, Expiration::value, Expiration::attempt)
        .containsExactlyInAnyOrder(
            tuple("filed", "one", 1), tuple("claimed", "three", 2), tuple("pending", "four", 5));
    DeadLetter<String, String> dead = await(cache.deadLetters().single());
    assertThat(List.of(dead.rawKey(), dead.value().orElseThrow(), dead.attempts(), dead.reason()))
        .isEqualTo(List.of("dead", "five", 10, "why"));
    assertWork(cache, 0, 0, 1);
  }
}
