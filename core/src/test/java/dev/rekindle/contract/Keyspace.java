package dev.rekindle.contract;

import static dev.rekindle.contract.Waits.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** One cache's keys as an outside tool sees them, going by the documented layout and header. */
public record Keyspace(RedisDeployment deployment, String name) {
  private static final int WRITTEN = 1;
  private static final int KIND = 13;
  private static final int LIFETIME = 22;
  private static final int TIME_BYTES = 6;
  private static final int HEADER = 32;
  private static final int OWNER = 30;
  private static final int CLOSED = 1;
  private static final int UNSCANNED = 23;
  private static final int STATE_WITHOUT_LOG = 42;

  /** Matches the keys that a cache has even when it is empty. */
  public static final Pattern BOOKKEEPING =
      Pattern.compile("#(\\{\\d+}:)?(layout|state\\d*|changes|groups|listed)$");

  private record Place(RedisServer server, String text) {
    byte[] key() {
      return text.getBytes(UTF_8);
    }

    byte[] read() {
      return server.binary().get(key());
    }

    long millisAt(int offset) {
      return new BigInteger(1, read(), offset, TIME_BYTES).longValueExact();
    }
  }

  /** Returns every Redis key of the cache: entries, leases and indexes. */
  public List<String> keys() {
    return deployment.primaries().stream()
        .flatMap(server -> server.commands().keys(name + "[:#~]*").stream())
        .filter(BOOKKEEPING.asPredicate().negate())
        .toList();
  }

  /** Waits until what was invalidated has been deleted, and no state has it in its log. */
  public void awaitReclaimed() {
    eventually(() -> {
      for (RedisServer server : deployment.primaries()) {
        for (String key : server.commands().keys(name + "[#~]*state*")) {
          byte[] state = server.binary().get(key.getBytes(UTF_8));
          if (state[CLOSED] == 1) {
            continue; // The cache has moved, and the move deletes what was invalidated.
          }
          assertThat(state.length).isLessThanOrEqualTo(STATE_WITHOUT_LOG);
          assertThat(state.length < STATE_WITHOUT_LOG || state[UNSCANNED] == 0).isTrue();
        }
      }
    });
  }

  private Place find(String key) {
    for (RedisServer server : deployment.primaries()) {
      for (String found : server.commands().keys(name + "[:~]*" + key)) {
        if (found.equals(name + ":" + key)
            || found.equals(name + "~:" + key)
            || found.endsWith("}:" + key)) {
          return new Place(server, found);
        }
      }
    }
    throw new AssertionError("Redis has no entry for " + key);
  }

  public void delete(String key) {
    Place place = find(key);
    place.server().binary().del(place.key());
  }

  public char kind(String key) {
    return (char) find(key).read()[KIND];
  }

  public String payload(String key) {
    byte[] entry = find(key).read();
    int at = entry[OWNER] < 0 ? HEADER + 4 + ByteBuffer.wrap(entry).getInt(HEADER) : HEADER;
    return new String(entry, at, entry.length - at, UTF_8);
  }

  public Duration lifetime(String key) {
    return Duration.ofMillis(find(key).millisAt(LIFETIME));
  }

  public Instant deadline(String key) {
    Place place = find(key);
    return Instant.ofEpochMilli(place.millisAt(WRITTEN) + place.millisAt(LIFETIME));
  }

  /** Returns what {@code PTTL} says. */
  public long nativeTtlMillis(String key) {
    Place place = find(key);
    return place.server().binary().pttl(place.key());
  }

  /** Moves an entry's time of writing back, so that a test need not wait for it to grow old. */
  public void age(String key, Duration by) {
    Place place = find(key);
    int at = "LB".indexOf(kind(key)) >= 0 ? HEADER + WRITTEN : WRITTEN;
    byte[] written = ByteBuffer.allocate(8).putLong(place.millisAt(at) - by.toMillis()).array();
    place.server().binary().setrange(place.key(), at, Arrays.copyOfRange(written, 2, 8));
  }

  /** Returns the time on Redis's clock. */
  public Instant now() {
    List<String> time = deployment.primaries().get(0).commands().time();
    return Instant.ofEpochMilli(
        Long.parseLong(time.get(0)) * 1000 + Long.parseLong(time.get(1)) / 1000);
  }

  public void awaitTime(Instant time) {
    eventually(() -> assertThat(now()).isAfter(time));
  }
}
