package dev.rekindle.test;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.testclock.ServerTime;
import dev.rekindle.test.internal.ThrowawayServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A real Redis for tests, whose time they can move. Every {@link dev.rekindle.Rekindle} in this JVM
 * that connects to its {@link #uri()} follows that time, and no other does. Its methods block.
 *
 * <p>{@link RekindleExtension} and {@code @AutoConfigureTestRedis} start, reset and close one.
 */
public final class TestRedis implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Duration POLL = Duration.ofMillis(2);

  /** Two of these still fit in a long of nanoseconds. */
  private static final Duration LONGEST_LEAD = Duration.ofDays(36_500);

  /** A handler on one instance may make work for another that has just been asked. */
  private static final int QUIET_ROUNDS = 2;

  /** Redis deletes a key whose TTL is set to zero or less. */
  private static final String SHORTEN_TTLS =
      """
      for database in string.gmatch(redis.call('INFO', 'keyspace'), 'db(%d+):') do
        redis.call('SELECT', database)
        for _, key in ipairs(redis.call('KEYS', '*')) do
          local left = redis.call('PTTL', key)
          if left >= 0 then redis.call('PEXPIRE', key, string.format('%d', left - ARGV[1])) end
        end
      end
      """;

  private final ThrowawayServer server;
  private final ServerTime time;
  private final RedisClient client;
  private final RedisCommands<String, String> commands;
  private boolean closed;

  private TestRedis(ThrowawayServer server) {
    this.server = server;
    this.client = RedisClient.create(server.uri());
    this.commands = client.connect().sync();
    this.time = ServerTime.register(server.host(), server.port());
  }

  /**
   * Starts an empty server: through Testcontainers if that is on the class path and Docker runs, or
   * else {@code redis-server} or {@code valkey-server} from the PATH.
   */
  public static TestRedis start() {
    return new TestRedis(ThrowawayServer.start());
  }

  /** Returns the URI to connect to. */
  public String uri() {
    return server.uri();
  }

  /** Returns the host in the {@link #uri()}. */
  public String host() {
    return server.host();
  }

  /** Returns the port in the {@link #uri()}. */
  public int port() {
    return server.port();
  }

  /** Returns the real time plus what has been skipped, for code that works out deadlines itself. */
  public Clock clock() {
    InstantSource moved = () -> Instant.now().plusMillis(time.leadMillis());
    return moved.withZone(ZoneId.systemDefault());
  }

  /**
   * Skips this much time in one jump, and returns when the expiry handlers that fell due have
   * finished or failed. It moves Rekindle's deadlines and timers, the clock of its scripts, and the
   * TTL of every key on the server. Real time goes on passing too.
   *
   * @throws IllegalStateException if handlers still have work after a minute
   */
  public synchronized void advance(Duration duration) {
    Checks.argument(
        !requireNonNull(duration, "duration").isNegative()
            && duration.compareTo(LONGEST_LEAD.minusMillis(time.leadMillis())) <= 0,
        "time advances by zero to 100 years in all, but was to advance by " + duration);
    // A handler that ran across the jump would time out.
    settle();
    commands.eval(
        SHORTEN_TTLS, ScriptOutputType.VALUE, new String[0], Long.toString(duration.toMillis()));
    time.skip(duration.toMillis());
    settle();
  }

  /** Waits for the handlers that have work, deletes every key, and goes back to the real time. */
  public synchronized void reset() {
    settle();
    commands.flushall();
    time.rewind();
    time.catchUp().block(PATIENCE);
  }

  /** Closes the instances that a test has left open, which would take the next test's events. */
  synchronized void closeInstances() {
    time.closeInstances().block(PATIENCE);
  }

  private void settle() {
    Checks.state(!closed, "this TestRedis is closed");
    time.catchUp().block(PATIENCE);
    long start = System.nanoTime();
    for (int quiet = 0; quiet < QUIET_ROUNDS; ) {
      List<String> busy = requireNonNull(time.beingHandled().collectList().block(PATIENCE));
      quiet = busy.isEmpty() ? quiet + 1 : 0;
      Checks.state(
          busy.isEmpty() || System.nanoTime() - start < PATIENCE.toNanos(),
          "the expiry handlers of " + busy + " still have work after a minute");
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  /** Closes the instances that are still connected to it, and stops the server. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      try (server) {
        time.unregister();
        closeInstances();
        client.shutdown(0, 2, TimeUnit.SECONDS);
      }
    }
  }
}
