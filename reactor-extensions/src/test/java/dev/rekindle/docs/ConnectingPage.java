package dev.rekindle.docs;

import dev.rekindle.Rekindle;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.SslOptions;
import java.io.File;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** The code in docs/connecting.md. It is compiled, and never run. */
final class ConnectingPage {
  Rekindle builder(Supplier<String> password) {
    Rekindle rekindle =
        Rekindle.builder()
            .uri("rediss://redis-1.internal:6380")
            .uri("rediss://redis-2.internal:6380")
            .credentials(Mono.fromSupplier(() -> RedisCredentials.just("rekindle", password.get())))
            .sslOptions(SslOptions.builder().trustManager(new File("ca.pem")).build())
            .keyPrefix("shop:")
            .connect();
    return rekindle;
  }
}
