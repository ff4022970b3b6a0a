package dev.rekindle.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Rekindle;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import io.lettuce.core.RedisCredentials;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Closing at any moment of an attempt to connect leaves nothing in the log. */
class CloseWhileDiallingTest {
  @Test
  void nettyAndLettuceHaveNothingToSay() {
    try (RedisServer redis = RedisServer.start();
        TcpProxy silent = TcpProxy.to(redis)) {
      silent.blackHole();
      List<String> options =
          List.of(
              "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
              "-Dorg.slf4j.simpleLogger.log.io.lettuce=warn");
      try (ChildJvm application =
          ChildJvm.start(options, Application.class, redis.uri(), silent.uri())) {
        assertThat(application.readToEnd()).containsExactly("done");
      }
    }
  }

  static final class Application {
    public static void main(String[] uris) throws InterruptedException {
      Random random = new Random(1);
      for (int round = 0; round < 60; round++) {
        // The delay moves the dial across the moment of closing, which itself takes a few ms.
        long delayNanos = random.nextLong(12_000_000);
        Mono<RedisCredentials> late =
            Mono.fromSupplier(() -> {
              LockSupport.parkNanos(delayNanos);
              return RedisCredentials.just("default", "any");
            });
        Rekindle rekindle = Clients.patient().uri(uris[round % 2]).credentials(late).connect();
        rekindle.close();
      }
      Thread.sleep(Duration.ofMillis(100)); // For what a dial that outlived its client would log.
      System.out.println("done");
    }
  }
}
