package dev.rekindle.bench.peers;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.LongConsumer;
import reactor.core.publisher.Mono;

/** A cache that reports expiries. It reports nothing until {@link #listen} is called. */
public interface Expiring {

  Mono<?> write(List<Item> items, Instant deadline);

  /**
   * Subscribes until the client is closed. May block.
   *
   * @param arrived told the id in each event when it arrives
   * @param settled told it again when nothing is left to do, that is, after any acknowledgement
   */
  void listen(LongConsumer arrived, LongConsumer settled);

  /** As {@link #listen}, in the way that the library recommends for many events. */
  default void listenInBatches(LongConsumer arrived, LongConsumer settled) {
    listen(arrived, settled);
  }

  /**
   * As {@link #listen}, with a handler whose events the library settles by itself.
   *
   * @param time how long a handler takes, where the library waits for handlers
   * @return subscribed to after the last event; completes when nothing is left to do
   */
  default Mono<?> handle(Duration time, LongConsumer handler) {
    listen(handler, _ -> {});
    return Mono.empty();
  }
}
