package dev.rekindle.docs;

import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/** The session and cart recipes in docs/expiry.md. */
final class ExpiryRecipes {
  record Session(String user) {}

  record Cart(List<String> items) {
    Cart with(String item) {
      return new Cart(Stream.concat(items.stream(), Stream.of(item)).toList());
    }
  }

  interface Audit {
    Mono<Void> signedOut(Session session);
  }

  static final class SignedOut extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  static final class CartExpired extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private final ExpiringCache<String, Session> sessions;
  private final ExpiringCache<String, Cart> carts;

  ExpiryRecipes(ExpiringCache<String, Session> sessions, ExpiringCache<String, Cart> carts) {
    this.sessions = sessions;
    this.carts = carts;
  }

  static ExpiringCache<String, Session> sessions(Rekindle rekindle, Audit audit) {
    ExpiringCache<String, Session> sessions =
        rekindle
            .cache("sessions", String.class, Session.class)
            .idleTimeout(Duration.ofMinutes(30))
            .ttl(Duration.ofHours(12))
            .reliableExpiry()
            .build();

    sessions.onExpiry(event -> audit.signedOut(event.value()));
    return sessions;
  }

  Mono<Session> authenticate(String token) {
    return sessions.get(token).switchIfEmpty(Mono.error(SignedOut::new));
  }

  Mono<Boolean> signOut(String token) {
    return sessions.expireAt(token, Instant.EPOCH);
  }

  Mono<Boolean> open(String id) {
    return carts.putIfAbsent(id, new Cart(List.of()));
  }

  Mono<Cart> add(String id, String item) {
    return carts
        .update(id, cart -> cart.with(item), Duration.ofHours(1))
        .switchIfEmpty(Mono.error(CartExpired::new));
  }
}
