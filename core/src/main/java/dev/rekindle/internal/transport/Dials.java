package dev.rekindle.internal.transport;

import io.netty.channel.Channel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * The attempts to connect that are under way. They must end before Lettuce's threads do, or Netty
 * logs that it cannot hand them their outcome. Thread-safe.
 */
final class Dials {
  private final Set<Sinks.Empty<Void>> underWay = ConcurrentHashMap.newKeySet();
  private final Set<Channel> channels = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  /** Runs an attempt, unless closing has begun. */
  <T> Mono<T> run(Mono<T> attempt) {
    return Mono.defer(() -> {
      Sinks.Empty<Void> ended = Sinks.empty();
      underWay.add(ended);
      return (closed ? Mono.<T>error(Failures.closed()) : attempt)
          .doFinally(_ -> {
            underWay.remove(ended);
            ended.tryEmitEmpty();
          });
    });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The listener takes the outcome.
  void opened(Channel channel) {
    channels.add(channel);
    channel.closeFuture().addListener(_ -> channels.remove(channel));
    if (closed) {
      // Later, as Lettuce is still setting it up.
      channel.eventLoop().execute(channel::close);
    }
  }

  boolean isClosed() {
    return closed;
  }

  /** Breaks off the attempts, and completes when they have ended. */
  @SuppressWarnings("FutureReturnValueIgnored") // The attempt hears that its channel has closed.
  Mono<Void> close() {
    return Mono.defer(() -> {
      closed = true;
      channels.forEach(Channel::close);
      return Mono.when(underWay.stream().map(Sinks.Empty::asMono).toList());
    });
  }
}
