package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.cache.Caches;
import dev.rekindle.internal.codec.CodecContext;
import dev.rekindle.internal.engine.Clock;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.storage.Keyspaces;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.EventLoops;
import dev.rekindle.internal.testclock.ServerTime;
import dev.rekindle.internal.transport.ConnectionSpec;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A client for one Redis deployment, and the source of its caches. Create one per application.
 *
 * <pre>{@code
 * Rekindle rekindle = Rekindle.connect("redis://127.0.0.1:6379");
 * ReactiveCache<Long, Product> products =
 *     rekindle.cache("products", Long.class, Product.class).ttl(Duration.ofMinutes(30)).build();
 * }</pre>
 */
public final class Rekindle implements AutoCloseable {
  private final Caches caches;

  private Rekindle(Caches caches) {
    this.caches = caches;
  }

  /**
   * Starts connecting and returns at once, also while Redis is down. Takes Lettuce's URIs: {@code
   * redis://}, {@code rediss://}, {@code redis-sentinel://} and {@code redis-socket://}. A Cluster
   * is recognised from any of its nodes.
   */
  public static Rekindle connect(String uri) {
    return builder().uri(uri).connect();
  }

  /** Returns a builder, for more than a URI. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Starts building a cache with the default codecs.
   *
   * @param name any text of 1 to 512 characters
   */
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
    return cache(name, keyType, Codec.of(valueType));
  }

  /** Starts building a cache of a generic value type. */
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, TypeToken<V> valueType) {
    return cache(name, keyType, Codec.of(valueType));
  }

  /** Starts building a cache with your own value codec. */
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Codec<V> codec) {
    requireNonNull(keyType, "keyType");
    return new CacheBuilder<>(caches, new CacheSpec<>(name, () -> KeyCodec.of(keyType), codec));
  }

  /** Starts building a cache with your own key and value codecs. */
  public <K, V> CacheBuilder<K, V> cache(String name, KeyCodec<K> keyCodec, Codec<V> codec) {
    requireNonNull(keyCodec, "keyCodec");
    return new CacheBuilder<>(caches, new CacheSpec<>(name, () -> keyCodec, codec));
  }

  /**
   * Emits the oldest unreleased cache of each name: those so far at once, on the subscriber's
   * thread, and later ones on the thread that builds them or releases the one before. Completes on
   * close. Cancelling stops the reports.
   */
  public Flux<ReactiveCache<?, ?>> caches() {
    return caches.built();
  }

  /**
   * Sends a command to every primary when subscribed to, waiting for the first connection if need
   * be. Completes on a user thread, or fails with the reason. Cancelling drops the result.
   */
  public Mono<Void> ping() {
    return caches.ping();
  }

  /**
   * Returns whether every primary is connected, that is, no breaker is open. Does not ask Redis.
   */
  public boolean isAvailable() {
    return caches.isAvailable();
  }

  /**
   * When subscribed to, fails the calls that wait for a load, frees leases and claims, completes
   * streams, lets writes under way finish, and stops every thread that Rekindle started. Completes
   * on one of Netty's threads. Cancelling does not stop it.
   */
  public Mono<Void> closeAsync() {
    return caches.close();
  }

  /** Runs {@link #closeAsync()}, and waits for it unless this thread must not block. */
  @Override
  public void close() {
    if (EventLoops.mayBlock()) {
      closeAsync().block();
    } else {
      closeAsync().subscribe();
    }
  }

  /** Builds a {@link Rekindle}. Not thread-safe. */
  public static final class Builder {
    private final ConnectionSpec connection = new ConnectionSpec();
    private final List<LoadInterceptor> interceptors = new ArrayList<>();
    private String namespace = "";
    private CodecContext codecs = CodecContext.ofCaller();

    private Builder() {}

    /** Adds a seed. With several, the first Cluster node or primary that answers is used. */
    public Builder uri(String uri) {
      return uri(ConnectionSpec.parse(requireNonNull(uri, "uri")));
    }

    /** Adds a seed. Its timeout is not used: see {@link #commandTimeout}. */
    public Builder uri(RedisURI uri) {
      connection.seeds.add(requireNonNull(uri, "uri"));
      return this;
    }

    /**
     * Replaces the URI's user and password. It is subscribed to for each new connection to a data
     * node and at each {@link #credentialsRefresh}, on a thread that may block. If it is slow or
     * fails while a connection is needed, that is an outage.
     */
    public Builder credentials(Mono<RedisCredentials> credentials) {
      connection.credentials = requireNonNull(credentials, "credentials");
      return this;
    }

    /**
     * Sets how often the {@link #credentials}, or a URI's provider of them, are asked for: every 30
     * s by default. When they have changed, open connections are authenticated again.
     */
    public Builder credentialsRefresh(Duration period) {
      connection.credentialsRefreshMillis = Checks.millis("credentialsRefresh", period);
      return this;
    }

    /**
     * Maps the addresses of seeds and nodes to those to connect to, as with Lettuce's {@code
     * MappingSocketAddressResolver}. By default it is the resolver of the {@link #clientResources}.
     */
    public Builder addressMapping(SocketAddressResolver mapping) {
      connection.mapping = requireNonNull(mapping, "mapping");
      return this;
    }

    /**
     * States the {@code maxmemory-policy} of a server that does not show it in {@code INFO}.
     * Reliable expiry refuses a server whose policy is unknown. What a server shows takes
     * precedence.
     */
    public Builder assumeEvictionPolicy(String policy) {
      Checks.argument(
          requireNonNull(policy, "policy").matches("[a-z-]{1,40}"),
          "assumeEvictionPolicy needs a name such as noeviction, but was \"" + policy + "\"");
      connection.evictionPolicy = policy;
      return this;
    }

    /** Sets the trust store, client certificate and protocols for {@code rediss://}. */
    public Builder sslOptions(SslOptions options) {
      connection.ssl = requireNonNull(options, "options");
      return this;
    }

    /**
     * Runs on one event loop of these resources instead of a thread of its own, and never shuts
     * them down.
     */
    public Builder clientResources(ClientResources resources) {
      connection.resources = requireNonNull(resources, "resources");
      return this;
    }

    /**
     * Puts a prefix before every key: the characters of a cache name, {@code :} and {@code /},
     * ending in one of those two. Prefer {@code /} where clients without a prefix share the server:
     * {@code app:} lies inside their cache {@code app}.
     */
    public Builder keyPrefix(String prefix) {
      Checks.argument(
          requireNonNull(prefix, "prefix").matches("([\\w.:/-]{0,127}[:/])?"),
          "keyPrefix must be at most 128 letters, digits or _ - . : / and end in : or /, but was \""
              + prefix
              + "\"");
      connection.keyPrefix = prefix;
      return this;
    }

    /**
     * Puts any text of up to 128 characters before the names of ordinary caches, after the {@link
     * #keyPrefix}. A {@code /} is added unless it ends in one or in {@code :}. Caches with reliable
     * expiry stay where they are, so changing it leaves only copies behind.
     */
    public Builder namespace(String namespace) {
      int length = requireNonNull(namespace, "namespace").length();
      Checks.argument(length <= 128, "namespace must be at most 128 characters, but has " + length);
      this.namespace = namespace;
      return this;
    }

    /**
     * Spreads each cache over this many hash tags, from 1 to 1024, for a large Cluster. By default
     * a Cluster or a sharded endpoint gets 64 and a single primary none. An instance with more
     * takes a cache over, and those with fewer follow it.
     */
    public Builder partitions(int count) {
      Checks.argument(
          count >= 1 && count <= 1024, "partitions must be 1 to 1024, but was " + count);
      connection.partitions = count;
      return this;
    }

    /** Sets how long Redis may stay silent before it counts as down: 1 s by default. */
    public Builder commandTimeout(Duration timeout) {
      connection.commandTimeoutMillis = Checks.millis("commandTimeout", timeout);
      return this;
    }

    /**
     * Sets how long a connection attempt may take, and calls wait for the first one: 5 s by
     * default.
     */
    public Builder connectTimeout(Duration timeout) {
      connection.connectTimeoutMillis = Checks.millis("connectTimeout", timeout);
      return this;
    }

    /**
     * Sets how many operations, counted per key, may be unfinished before further ones fail with
     * {@link OverloadedException}: by default one for every 10 KiB of the heap, and at most
     * 1,000,000. An operation counts once more for every 2 KiB that it holds.
     */
    public Builder maxPendingOperations(int operations) {
      Checks.positive("maxPendingOperations", operations);
      connection.maxPendingOperations = operations;
      return this;
    }

    /**
     * Lets the default codec store and read the classes of these packages and their subpackages.
     * Without this, a cache allows the classes that its value type reaches, the packages of that
     * type and of the code that connects or builds it, and common libraries' value types. Whoever
     * can write to Redis can make objects of an allowed class, so name only your own packages.
     */
    public Builder allowPackages(String... packages) {
      for (String name : packages) {
        Checks.argument(
            requireNonNull(name, "package")
                .matches("\\p{javaJavaIdentifierPart}+(\\.\\p{javaJavaIdentifierPart}+)*"),
            "allowPackages takes names such as com.example.shop, but was given \"" + name + "\"");
      }
      codecs = codecs.allowing(List.of(packages));
      return this;
    }

    /**
     * Replaces the default codec in every cache, as in {@code defaultCodec(Codec::json)}. The
     * function is given a cache's value type when it is built, and must return a codec of that
     * type. It may wrap {@link Codec#of(Type)}.
     */
    public Builder defaultCodec(Function<Type, Codec<?>> codecs) {
      this.codecs = this.codecs.withDefaults(requireNonNull(codecs, "codecs"));
      return this;
    }

    /** Adds an interceptor for the loads of all caches. The first one added is the outermost. */
    public Builder loadInterceptor(LoadInterceptor interceptor) {
      interceptors.add(requireNonNull(interceptor, "interceptor"));
      return this;
    }

    /** Replaces the clock of every local deadline and timer. For tests. */
    Builder clock(Clock clock) {
      connection.clock = clock;
      return this;
    }

    /** Replaces the threads that run user code. For tests. */
    Builder userThreads(Executor threads) {
      connection.userThreads = threads;
      return this;
    }

    /** Starts connecting and returns at once. */
    public Rekindle connect() {
      Checks.state(!connection.seeds.isEmpty(), "no Redis to connect to: call uri(...)");
      return new Rekindle(
          ServerTime.connect(
              connection,
              () ->
                  new Caches(
                      connection,
                      new Keyspaces(connection.keyPrefix, namespace),
                      List.copyOf(interceptors),
                      codecs)));
    }
  }
}
