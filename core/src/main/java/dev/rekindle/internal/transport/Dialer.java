package dev.rekindle.internal.transport;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.engine.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Tries to connect until it succeeds. Rounds start at a fixed rate and may overlap, so an attempt
 * that hangs does not delay recovery. The first connection wins; later ones are discarded.
 */
final class Dialer<T> {
  private static final long ROUND_MILLIS = 400;

  private final Loop loop;
  private final Supplier<List<Mono<T>>> round;
  private final Consumer<T> onConnected;
  private final Consumer<T> discard;
  private final Consumer<RuntimeException> onRoundFailed;
  private @Nullable Disposable nextRound;

  Dialer(
      Loop loop,
      Supplier<List<Mono<T>>> round,
      Consumer<T> onConnected,
      Consumer<T> discard,
      Consumer<RuntimeException> onRoundFailed) {
    this.loop = loop;
    this.round = round;
    this.onConnected = onConnected;
    this.discard = discard;
    this.onRoundFailed = onRoundFailed;
  }

  void start() {
    stop();
    nextRound = loop.after(ROUND_MILLIS, this::start);
    List<Mono<T>> attempts = round.get();
    List<RuntimeException> failures = new ArrayList<>();
    for (Mono<T> attempt : attempts) {
      attempt.subscribe(
          connection -> loop.turn(() -> connected(connection)),
          error ->
              loop.turn(() -> {
                // A set-up mistake explains more than a node that is merely down.
                failures.add(
                    error instanceof RedisSetupException ? 0 : failures.size(),
                    (RuntimeException) error);
                if (nextRound != null && failures.size() == attempts.size()) {
                  onRoundFailed.accept(failures.getFirst());
                }
              }));
    }
  }

  private void connected(T connection) {
    if (nextRound == null) {
      discard.accept(connection);
    } else {
      stop();
      onConnected.accept(connection);
    }
  }

  void stop() {
    if (nextRound != null) {
      nextRound.dispose();
      nextRound = null;
    }
  }
}
