package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.MovableClock;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.CredentialsProvider;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.Subscription;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A service whose passwords are tokens, and which drops a connection whose token has run out. */
class TokensTest {
  private static final Duration OFTEN = Duration.ofMillis(20);

  private final Set<String> valid = ConcurrentHashMap.newKeySet();
  private final List<Login> logins = new CopyOnWriteArrayList<>();
  private volatile String token = "";

  @AutoClose private final RedisServer redis = RedisServer.start("--requirepass", "admin");
  @AutoClose private final ServiceProxy service = new ServiceProxy(redis, Login::new);

  TokensTest() throws IOException {
    issue("first");
  }

  private void issue(String next) {
    redis.call("ACL", "SETUSER", "app", "on", ">" + next, "~*", "+@all");
    valid.add(next);
    token = next;
  }

  private RedisCredentials current() {
    return RedisCredentials.just("app", token);
  }

  private Rekindle.Builder supplied(Mono<RedisCredentials> source) {
    return patient().uri(service.uri()).credentials(source);
  }

  private Rekindle.Builder provided(CredentialsProvider provider) {
    return patient()
        .uri(RedisURI.builder(RedisURI.create(service.uri())).withAuthentication(provider).build());
  }

  @Test
  void openConnectionsTakeEachNewTokenWithoutAFailedCall() {
    try (Rekindle rekindle =
        ready(supplied(Mono.fromSupplier(this::current)).credentialsRefresh(OFTEN).connect())) {
      assertRotates(rekindle, () -> {});
    }
  }

  @Test
  void byDefaultTheSourceIsAskedEveryHalfMinute() {
    MovableClock clock = new MovableClock();
    try (Rekindle rekindle =
        ready(clock.drive(supplied(Mono.fromSupplier(this::current))).connect())) {
      issue("second");
      clock.advance(Duration.ofSeconds(30));

      awaitLogins("second", 2);
      assertThat(rekindle.isAvailable()).isTrue();
    }
  }

  @Test
  void aProviderInTheUriIsAskedToo() {
    try (Rekindle rekindle =
        ready(
            provided(CredentialsProvider.from(this::current))
                .credentialsRefresh(OFTEN)
                .connect())) {
      assertRotates(rekindle, () -> {});
    }
  }

  @Test
  void aProviderThatAnnouncesTokensIsFollowedAtOnce() {
    List<Consumer<RedisCredentials>> listeners = new CopyOnWriteArrayList<>();
    CredentialsProvider announcing =
        new CredentialsProvider() {
          @Override
          public CompletionStage<RedisCredentials> resolveCredentialsAsync() {
            return CompletableFuture.completedFuture(current());
          }

          @Override
          public boolean supportsStreaming() {
            return true;
          }

          @Override
          public Subscription subscribeToCredentials(
              Consumer<RedisCredentials> next, Consumer<Throwable> failure) {
            listeners.add(next);
            return () -> listeners.remove(next);
          }
        };
    try (Rekindle rekindle =
        ready(provided(announcing).credentialsRefresh(Duration.ofHours(1)).connect())) {
      eventually().until(() -> !listeners.isEmpty());
      assertRotates(rekindle, () -> listeners.forEach(listener -> listener.accept(current())));
    }
    eventually().until(listeners::isEmpty);
  }

  @Test
  void aFailedRefreshOrARefusedTokenLeavesConnectionsAsTheyWere() {
    AtomicInteger failures = new AtomicInteger();
    Mono<RedisCredentials> source =
        Mono.fromSupplier(() -> {
          if (failures.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
            throw new IllegalStateException("the vault is restarting");
          }
          return current();
        });
    try (Rekindle rekindle = ready(supplied(source).credentialsRefresh(OFTEN).connect())) {
      failures.set(2);
      eventually().until(() -> failures.get() == 0);
      token = "unknown";
      eventually().until(() -> !redis.commands().aclLog().isEmpty());

      assertRotates(rekindle, () -> {});
    }
  }

  @Test
  void aSourceThatFailsIsAnOutageWithItsFallback() {
    AtomicBoolean down = new AtomicBoolean(true);
    Mono<RedisCredentials> source =
        Mono.defer(
            () -> down.get() ? Mono.error(new IOException("hunter2")) : Mono.just(current()));
    try (Rekindle rekindle = supplied(source).connect()) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();

      assertThat(result(cache.get("a", Mono::just))).isEqualTo("a");
      assertThatThrownBy(() -> result(rekindle.ping()))
          .isInstanceOf(RedisUnavailableException.class)
          .hasMessageContaining("credentials")
          .hasMessageNotContaining("hunter2");

      down.set(false);
      Clients.insist(cache.put("a", "b"));
      assertThat(result(cache.get("a"))).isEqualTo("b");
    }
  }

  @Test
  void aSourceThatIsSlowerThanTheConnectTimeoutIsAnOutageThatEnds() {
    CompletableFuture<RedisCredentials> slow = new CompletableFuture<>();
    try (Rekindle rekindle =
        supplied(Mono.fromFuture(slow, true)).connectTimeout(Duration.ofSeconds(1)).connect()) {
      assertThat(result(strings(rekindle, "c").build().get("a", Mono::just))).isEqualTo("a");

      slow.complete(current());
      assertThat(result(ready(rekindle).ping().thenReturn("up"))).isEqualTo("up");
    }
  }

  /** Ends three tokens in turn, under calls that would fail if a connection were dropped. */
  private void assertRotates(Rekindle rekindle, Runnable announce) {
    ReactiveCache<String, String> cache = strings(rekindle, "c").nearCache(10).failClosed().build();
    AtomicBoolean done = new AtomicBoolean();
    Mono<Long> round =
        cache
            .putAll(Tour.echo(Tour.keys(20)))
            .thenMany(Flux.fromIterable(Tour.keys(20)).flatMap(cache::get))
            .count();
    CompletableFuture<List<Long>> calls = round.repeat(() -> !done.get()).collectList().toFuture();

    for (String next : List.of("second", "third", "fourth")) {
      issue(next);
      announce.run();
      awaitLogins(next, 2);
      valid.retainAll(Set.of(next));
      result(round);
    }

    done.set(true);
    assertThat(calls.join()).containsOnly(20L);
    assertThat(logins).noneMatch(login -> login.dropped);
  }

  private void awaitLogins(String with, int connections) {
    eventually()
        .until(
            () -> logins.stream().filter(login -> login.token.equals(with)).count() == connections);
  }

  private final class Login implements ServiceProxy.Rule {
    volatile String token = "";
    volatile boolean dropped;

    Login() {
      logins.add(this);
    }

    @Override
    public List<String> rewrite(List<String> command) throws IOException {
      int auth = command.getFirst().matches("HELLO|AUTH") ? command.indexOf("AUTH") : -1;
      if (auth >= 0 && valid.contains(command.get(auth + 2))) {
        token = command.get(auth + 2);
      }
      if (!valid.contains(token)) {
        dropped = true;
        throw new IOException("the token has run out");
      }
      return command;
    }
  }
}
