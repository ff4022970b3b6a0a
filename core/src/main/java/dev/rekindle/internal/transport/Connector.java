package dev.rekindle.internal.transport;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Checks;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.Transports;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Rekindle's Lettuce client, with the options that it depends on. */
final class Connector {
  /** The lanes' windows keep far below this. */
  private static final int MAX_QUEUED_COMMANDS = 1 << 20;

  final Loop loop;
  final long commandTimeoutMillis;
  final long connectTimeoutMillis;
  private final Threads threads;
  private final RedisClient client;
  private final PreparedSsl ssl;
  private final @Nullable Mono<RedisCredentials> credentials;

  Connector(ConnectionSpec spec) {
    Checks.state(
        spec.seeds.stream().allMatch(seed -> seed.getSocket() == null)
            || Transports.NativeTransports.isDomainSocketSupported(),
        "a socket URI needs Netty's native transport: add netty-transport-native-epoll or -kqueue");
    commandTimeoutMillis = spec.commandTimeoutMillis;
    connectTimeoutMillis = spec.connectTimeoutMillis;
    credentials = spec.credentials;
    ssl = new PreparedSsl(spec.ssl != null ? spec.ssl : SslOptions.create());
    threads = new Threads(spec.resources, spec.clock);
    loop = threads.loop;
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
    return Mono.defer(() -> uri(target, dataNode))
        .subscribeOn(threads.blocking)
        .publishOn(threads.blocking)
        .flatMap(uri -> {
          if (uri.isSsl()) {
            ssl.prepare();
          }
          return Mono.fromCompletionStage(client.connectAsync(ByteArrayCodec.INSTANCE, uri));
        })
        .retryWhen(
            Retry.max(2)
                .filter(Connector::hidesItsCause)
                .onRetryExhaustedThrow((retry, last) -> last.failure()))
        .flatMap(connection -> {
          Link link = new Link(connection, address, loop, commandTimeoutMillis);
          return Mono.defer(() -> handshake.apply(link))
              .doOnError(e -> loop.execute(() -> link.close(Failures.ofConnection(address, e))));
        })
        .onErrorMap(e -> Failures.ofConnection(address, e));
  }

  /**
   * Lettuce loses a handshake's error if the connection is closed before it looks. A wrong password
   * would then pass for an outage.
   */
  private static boolean hidesItsCause(Throwable failure) {
    return String.valueOf(Failures.rootOf(failure).getMessage())
        .matches("RedisHandshakeHandler not registered|Connection closed prematurely");
  }

  private Mono<RedisURI> uri(RedisURI target, boolean dataNode) {
    Duration timeout = Duration.ofMillis(connectTimeoutMillis);
    RedisURI uri = RedisURI.builder(target).withTimeout(timeout).build();
    if (uri.getClientName() == null) {
      uri.setClientName("rekindle");
    }
    if (credentials == null || !dataNode) {
      return Mono.just(uri);
    }
    return credentials
        .timeout(timeout, loop.scheduler())
        .single()
        .onErrorMap(
            e -> new RedisSetupException("The credentials for Redis could not be obtained", e))
        .doOnNext(current -> authenticate(uri, current))
        .thenReturn(uri);
  }

  private static void authenticate(RedisURI uri, RedisCredentials credentials) {
    char[] password = credentials.hasPassword() ? credentials.getPassword() : new char[0];
    if (credentials.hasUsername()) {
      uri.setAuthentication(credentials.getUsername(), password);
    } else {
      uri.setAuthentication(password);
    }
  }

  Mono<Void> shutDown() {
    return Mono.fromFuture(() -> client.shutdownAsync(0, 2, TimeUnit.SECONDS))
        .onErrorComplete()
        .then(threads.shutDown());
  }
}
