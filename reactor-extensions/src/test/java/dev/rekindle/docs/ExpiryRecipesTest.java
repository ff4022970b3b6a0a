package dev.rekindle.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.docs.ExpiryRecipes.Cart;
import dev.rekindle.docs.ExpiryRecipes.Session;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class ExpiryRecipesTest {
  private static final Duration PATIENCE = Duration.ofSeconds(45);

  @Test
  void theRecipesDoWhatThePageSays() {
    CompletableFuture<Session> signedOut = new CompletableFuture<>();
    try (RedisServer server = RedisServer.start();
        Rekindle rekindle =
            Rekindle.builder()
                .uri(server.uri())
                .commandTimeout(PATIENCE)
                .connectTimeout(PATIENCE)
                .connect()) {
      ExpiringCache<String, Session> sessions =
          ExpiryRecipes.sessions(
              rekindle, session -> Mono.fromRunnable(() -> signedOut.complete(session)));
      ExpiringCache<String, Cart> carts =
          rekindle
              .cache("carts", String.class, Cart.class)
              .ttl(Duration.ofHours(1))
              .reliableExpiry()
              .build();
      ExpiryRecipes shop = new ExpiryRecipes(sessions, carts);
      Session ada = new Session("Ada");

      assertThat(sessions.put("t", ada).then(shop.authenticate("t")).block(PATIENCE))
          .isEqualTo(ada);
      shop.signOut("t").block(PATIENCE);
      assertThat(signedOut).succeedsWithin(PATIENCE).isEqualTo(ada);
      assertThatThrownBy(() -> shop.authenticate("t").block(PATIENCE))
          .isInstanceOf(ExpiryRecipes.SignedOut.class);

      shop.open("c").then(Mono.when(shop.add("c", "tea"), shop.add("c", "milk"))).block(PATIENCE);
      carts.expireAt("c", Instant.EPOCH).block(PATIENCE);
      assertThatThrownBy(() -> shop.add("c", "late").block(PATIENCE))
          .isInstanceOf(ExpiryRecipes.CartExpired.class);
      assertThat(carts.expirations().blockFirst(PATIENCE).value().items())
          .containsExactly("tea", "milk");
    }
  }
}
