package dev.rekindle.internal.transport;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Checks;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.Transports;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Rekindle's Lettuce client, with the options that it depends on. */
final class Connector {
  /** The lanes' windows keep far below this. */
  private static final int MAX_QUEUED_COMMANDS = 1 << 20;

  /** A name lookup cannot be broken off, nor the loading of classes for a JVM's first dial. */
  private static final Duration DIALS_END_WITHIN = Duration.ofSeconds(10);

  final Loop loop;
  final long commandTimeoutMillis;
  final long connectTimeoutMillis;
  final String assumedPolicy;
  private final Threads threads;
  private final RedisClient client;
  private final PreparedSsl ssl;
  private final Dials dials = new Dials();
  private final Duration credentialsRefresh;

  /** The builder's, which replace those in the URIs of data nodes. */
  private final @Nullable Credentials credentials;

  private final Map<String, Credentials> credentialsByAddress = new ConcurrentHashMap<>();

  Connector(ConnectionSpec spec) {
    Checks.state(
        spec.seeds.stream().allMatch(seed -> seed.getSocket() == null)
            || Transports.NativeTransports.isDomainSocketSupported(),
        "a socket URI needs Netty's native transport: add netty-transport-native-epoll or -kqueue");
    commandTimeoutMillis = spec.commandTimeoutMillis;
    connectTimeoutMillis = spec.connectTimeoutMillis;
    assumedPolicy = spec.evictionPolicy;
    ssl = new PreparedSsl(spec.ssl != null ? spec.ssl : SslOptions.create());
    threads = new Threads(spec, dials);
    loop = threads.loop;
    credentialsRefresh = Duration.ofMillis(spec.credentialsRefreshMillis);
    credentials =
        spec.credentials == null
            ? null
            : new Credentials(
                spec.credentials, Flux.empty(), credentialsRefresh, loop, threads.blocking);
    client = RedisClient.create(threads.pinned);
    client.setOptions(
        ClientOptions.builder()
            .protocolVersion(ProtocolVersion.RESP3)
            .autoReconnect(false)
            .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
            .requestQueueSize(MAX_QUEUED_COMMANDS)
            .timeoutOptions(TimeoutOptions.create())
            .socketOptions(
                SocketOptions.builder()
                    .connectTimeout(
                        Duration.ofMillis(Math.min(connectTimeoutMillis, Integer.MAX_VALUE)))
                    .tcpNoDelay(true)
                    .build())
            .sslOptions(ssl)
            .build());
  }

  static String address(RedisURI uri) {
    return uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
  }

  /** Returns the URI of another node, with the seed's credentials, database and TLS settings. */
  static RedisURI sibling(RedisURI seed, String host, int port) {
    RedisURI uri =
        RedisURI.Builder.redis(host, port)
            .withSsl(seed)
            .withAuthentication(seed)
            .withDatabase(seed.getDatabase())
            .build();
    uri.setClientName(seed.getClientName());
    return uri;
  }

  /**
   * Connects and runs a handshake, and closes the link if that fails. Emits on the loop. It must
   * not be cancelled, which would leak the connection.
   */
  <T> Mono<T> open(RedisURI target, boolean dataNode, Function<Link, Mono<T>> handshake) {
    String address = address(target);
    Credentials source = credentialsOf(target, dataNode);
    return source
        .current()
        .flatMap(login ->
            dials
                .run(dial(uri(target, login)))
                .flatMap(connection -> {
                  Link link = new Link(connection, address, loop, commandTimeoutMillis);
                  link.disposeOnBreak(source.keepCurrent(link, login));
                  return Mono.defer(() -> handshake.apply(link))
                      .doOnError(
                          e -> loop.execute(() -> link.close(Failures.ofConnection(address, e))));
                }))
        .onErrorMap(e -> Failures.ofConnection(address, e));
  }

  private Credentials credentialsOf(RedisURI target, boolean dataNode) {
    return credentials != null && dataNode
        ? credentials
        : credentialsByAddress.computeIfAbsent(
            address(target),
            _ -> Credentials.of(target, credentialsRefresh, loop, threads.blocking));
  }

  private Mono<StatefulRedisConnection<byte[], byte[]>> dial(RedisURI uri) {
    return threads.addresses.underEachName(
        uri,
        () ->
            Mono.defer(
                    () -> {
                      if (uri.isSsl()) {
                        ssl.prepare();
                      }
                      return Mono.fromCompletionStage(
                          client.connectAsync(ByteArrayCodec.INSTANCE, uri));
                    })
                .subscribeOn(threads.blocking)
                .retryWhen(
                    Retry.max(2)
                        .filter(e -> hidesItsCause(e) && !dials.isClosed())
                        .onRetryExhaustedThrow((_, last) -> last.failure())));
  }

  /**
   * Lettuce loses a handshake's error if the connection is closed before it looks. A wrong password
   * would then pass for an outage.
   */
  private static boolean hidesItsCause(Throwable failure) {
    return String.valueOf(Failures.rootOf(failure).getMessage())
        .matches("RedisHandshakeHandler not registered|Connection closed prematurely");
  }

  private RedisURI uri(RedisURI target, RedisCredentials login) {
    RedisURI uri =
        RedisURI.builder(target).withTimeout(Duration.ofMillis(connectTimeoutMillis)).build();
    if (uri.getClientName() == null) {
      uri.setClientName("rekindle");
    }
    Credentials.apply(login, uri);
    return uri;
  }

  Mono<Void> shutDown() {
    return dials
        .close()
        .timeout(DIALS_END_WITHIN, Mono.empty(), loop.scheduler())
        .then(Mono.fromFuture(() -> client.shutdownAsync(0, 2, TimeUnit.SECONDS)))
        .onErrorComplete()
        .then(threads.shutDown());
  }
}
