package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Throttle;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StaticCredentialsProvider;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * One source of a user name and password. It supplies new connections, and authenticates open ones
 * again when its answer changes, because a service drops those whose token has run out.
 * Thread-safe.
 */
final class Credentials {
  private static final Logger LOG = LoggerFactory.getLogger(Credentials.class);

  /** Callers do not wait this long: to them a slow source is an outage after the usual time. */
  private static final Duration GIVE_UP = Duration.ofMinutes(1);

  /** Spares a slow source a question for each attempt to connect, yet gets past one that hangs. */
  private static final long SHARED_MILLIS = 2_000;

  private final Loop loop;
  private final Mono<RedisCredentials> source;
  private final Flux<RedisCredentials> updates;
  private final Throttle warnings = new Throttle();
  private @Nullable CompletableFuture<RedisCredentials> answer;
  private long askedAt;

  /**
   * @param announced what the source sends by itself, besides answering {@code source}
   */
  Credentials(
      Mono<RedisCredentials> source,
      Flux<RedisCredentials> announced,
      Duration refresh,
      Loop loop,
      Scheduler blocking) {
    this.loop = loop;
    this.source =
        source
            .subscribeOn(blocking)
            .timeout(GIVE_UP, loop.scheduler())
            .single()
            // Only the class, as the source's own message could quote a secret.
            .onErrorMap(e ->
                new RedisUnavailableException(
                    "The credentials for Redis could not be obtained: " + e.getClass().getName(),
                    e));
    Flux<RedisCredentials> polled =
        Flux.interval(refresh, loop.scheduler())
            .onBackpressureDrop()
            .flatMap(_ -> current().onErrorResume(this::warn));
    this.updates =
        Flux.merge(polled, announced.subscribeOn(blocking).onErrorResume(this::warn)).share();
  }

  /** Takes them from the provider that a URI carries, which may be a fixed password. */
  @SuppressWarnings("deprecation") // Spring Boot's Lettuce does not have the successor yet.
  static Credentials of(RedisURI uri, Duration refresh, Loop loop, Scheduler blocking) {
    var provider = uri.getCredentialsProvider();
    return new Credentials(
        Mono.defer(() -> provider.resolveCredentials()),
        Flux.defer(() -> provider.supportsStreaming() ? provider.credentials() : Flux.empty()),
        refresh,
        loop,
        blocking);
  }

  Mono<RedisCredentials> current() {
    return Mono.fromFuture(this::ask, true).subscribeOn(loop.scheduler());
  }

  private CompletableFuture<RedisCredentials> ask() {
    if (answer == null || answer.isDone() || loop.millis() - askedAt > SHARED_MILLIS) {
      askedAt = loop.millis();
      answer = source.toFuture();
    }
    return answer;
  }

  /**
   * Makes a URI log in with these. With any other kind of provider, Lettuce would go on with the
   * handshake on the common pool, where it can outlive the client.
   */
  @SuppressWarnings("deprecation") // As above.
  static void apply(RedisCredentials credentials, RedisURI uri) {
    uri.setCredentialsProvider(new StaticCredentialsProvider(credentials));
  }

  /**
   * Sends {@code AUTH} with each change, until disposed of. Redis leaves a connection as it was if
   * it refuses that, so the next answer gets another try.
   */
  Disposable keepCurrent(Link link, RedisCredentials first) {
    AtomicReference<RedisCredentials> accepted = new AtomicReference<>(first);
    return updates
        .onBackpressureLatest()
        .concatMap(
            next ->
                same(next, requireNonNull(accepted.get()))
                    ? Mono.empty()
                    : link.call(auth(next))
                        .doOnNext(_ -> accepted.set(next))
                        .onErrorResume(e -> link.isBroken() ? Mono.empty() : warn(e)),
            0)
        .subscribe();
  }

  private static Command auth(RedisCredentials credentials) {
    String password = new String(password(credentials));
    return credentials.hasUsername()
        ? Command.of("AUTH", credentials.getUsername(), password)
        : Command.of("AUTH", password);
  }

  private static boolean same(RedisCredentials one, RedisCredentials other) {
    return Objects.equals(one.getUsername(), other.getUsername())
        && Arrays.equals(password(one), password(other));
  }

  private static char[] password(RedisCredentials credentials) {
    return credentials.hasPassword() ? credentials.getPassword() : new char[0];
  }

  private <T> Mono<T> warn(Throwable failure) {
    warnings.occurred(
        _ -> LOG.warn("Open connections to Redis keep their earlier credentials for now", failure));
    return Mono.empty();
  }
}
