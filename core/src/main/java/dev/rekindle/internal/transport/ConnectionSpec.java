package dev.rekindle.internal.transport;

import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Clock;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The connection settings as the builder collects them, with their defaults. */
public final class ConnectionSpec {
  public final List<RedisURI> seeds = new ArrayList<>();
  public @Nullable Mono<RedisCredentials> credentials;
  public long credentialsRefreshMillis = 30_000;
  public @Nullable SslOptions ssl;
  public @Nullable SocketAddressResolver mapping;
  public Clock clock = Clock.SYSTEM;
  public @Nullable Executor userThreads;
  public @Nullable ClientResources resources;

  /** What every key begins with, and so what an ACL is likely to allow. */
  public String keyPrefix = "";

  /** The eviction policy of a server that does not tell its own, or "". */
  public String evictionPolicy = "";

  /** Zero lets the topology decide. */
  public int partitions;

  public long commandTimeoutMillis = 1_000;
  public long connectTimeoutMillis = 5_000;
  public int maxPendingOperations = Admission.defaultLimit();

  /** Returns the host and port of each seed. */
  public List<String> addresses() {
    return seeds.stream().map(Connector::address).toList();
  }

  @SuppressWarnings("UnusedException") // The parser's message quotes the URI, password and all.
  public static RedisURI parse(String uri) {
    try {
      return RedisURI.create(uri);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "not a Redis URI: expected redis[s]://[[user]:password@]host[:port][/database],"
              + " redis-sentinel://host:port[,host:port]#primary or redis-socket:///path,"
              + " with special characters percent-encoded");
    }
  }
}
