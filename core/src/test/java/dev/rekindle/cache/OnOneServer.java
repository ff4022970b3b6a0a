package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;

import dev.rekindle.contract.Fleet;
import dev.rekindle.testing.CurrentThread;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;
import reactor.core.publisher.Mono;

/** Gives a test class a server of its own, with two instances connected to it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnOneServer {
  /** An age within the last third of {@link Fleet#TTL}, whatever the default jitter took off. */
  static final Duration NEARLY_EXPIRED = Duration.ofMinutes(150);

  /** An age a little past {@link Fleet#TTL}. */
  static final Duration JUST_EXPIRED = TTL.plusMinutes(1);

  @AutoClose final Fleet fleet = Fleet.onOwnServer();

  static Mono<String> threadName() {
    return Mono.fromSupplier(() -> CurrentThread.name());
  }

  /** Subscribes first, and reads the name on whichever thread ends the operation. */
  static Mono<String> threadThatEnds(Mono<?> operation) {
    return operation.onErrorComplete().then(threadName());
  }
}
