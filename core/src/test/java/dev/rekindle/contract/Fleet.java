package dev.rekindle.contract;

import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;

import dev.rekindle.CacheBuilder;
import dev.rekindle.IoThreadAccess;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Two instances of an application on one Redis deployment. */
public final class Fleet implements AutoCloseable {
  public static final Duration TTL = Duration.ofHours(3);

  /** Outlasts every wait, so a test that needs a lease to be freed cannot pass by its lapsing. */
  private static final Duration LEASE = Duration.ofMinutes(1);

  private final RedisDeployment redis;
  private final boolean ownsRedis;
  private final IoThreadAccess ioThread = new IoThreadAccess();
  private final Rekindle here;
  private final Rekindle there;

  private Fleet(RedisDeployment redis, boolean ownsRedis) {
    this.redis = redis;
    this.ownsRedis = ownsRedis;
    this.here = connect(ioThread.into(patient(redis.uri())));
    this.there = connect(patient(redis.uri()));
  }

  /** Starts a server that no other test class uses, so it may be flushed and counted. */
  public static Fleet onOwnServer(String... serverArgs) {
    return new Fleet(RedisServer.start(serverArgs), true);
  }

  public static Fleet on(RedisDeployment shared) {
    return new Fleet(shared, false);
  }

  /** Returns a builder whose instance does not take a stalled machine for an outage. */
  public static Rekindle.Builder patient(String uri) {
    return Rekindle.builder().uri(uri).commandTimeout(PATIENCE).connectTimeout(PATIENCE);
  }

  public static Rekindle connect(Rekindle.Builder builder) {
    Rekindle rekindle = builder.connect();
    await(rekindle.ping());
    return rekindle;
  }

  public static String uniqueName() {
    return "c" + UUID.randomUUID().toString().substring(24);
  }

  /** Starts building a cache of strings that has no TTL yet. */
  public static CacheBuilder<String, String> strings(Rekindle rekindle, String name) {
    return rekindle.cache(name, String.class, String.class).leaseTime(LEASE);
  }

  public Rekindle here() {
    return here;
  }

  /** Returns the first instance's I/O thread. */
  public Executor ioThread() {
    return ioThread;
  }

  public Rekindle there() {
    return there;
  }

  public RedisServer server() {
    return redis.primaries().get(0);
  }

  /** Returns how often the server has run these commands since its statistics were reset. */
  public long calls(String... commands) {
    long total = 0;
    for (String command : commands) {
      Matcher calls = Pattern.compile("calls=(\\d+)").matcher(server().info("cmdstat_" + command));
      total += calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }
    return total;
  }

  public Keyspace keyspace(ReactiveCache<?, ?> cache) {
    return new Keyspace(redis, cache.name());
  }

  /** Builds a new cache with {@link #TTL} on both instances. */
  public SharedCache cache() {
    return cache(options -> options);
  }

  public SharedCache cache(UnaryOperator<CacheBuilder<String, String>> options) {
    return build(builder -> options.apply(builder.ttl(TTL)).build());
  }

  public SharedCache build(
      Function<CacheBuilder<String, String>, ReactiveCache<String, String>> build) {
    String name = uniqueName();
    return new SharedCache(
        build.apply(strings(here, name)),
        build.apply(strings(there, name)),
        new Keyspace(redis, name));
  }

  @Override
  public void close() {
    here.close();
    there.close();
    if (ownsRedis) {
      redis.close();
    }
  }
}
