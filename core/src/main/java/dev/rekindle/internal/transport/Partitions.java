package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.transport.Router.Answer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Sends commands to the partitions of one layout, until it is superseded. From then on it sends
 * nothing, so a partition's number is never taken for one of another layout. Methods that return a
 * publisher may be called from any thread; the rest belong to the loop.
 */
public final class Partitions {
  private final Router router;
  private final @Nullable Layout ownLayout;

  /** What its requests fail with, once it is superseded. */
  private @Nullable RuntimeException supersession;

  /** Creates the partitions that the connection's settings ask for. */
  public Partitions(Router router) {
    this(router, null);
  }

  private Partitions(Router router, @Nullable Layout ownLayout) {
    this.router = router;
    this.ownLayout = ownLayout;
  }

  /** Returns the key layout, or null before the topology is known. */
  public @Nullable Layout layout() {
    return ownLayout == null ? router.layout() : ownLayout;
  }

  /** Returns whether the server takes this many partitions. Zero is for keys without a hash tag. */
  public boolean canBecome(int count) {
    return router.routes().layoutOf(count).partitions() == Math.max(1, count);
  }

  /** Returns the partitions that supersede these. */
  public Partitions become(int count) {
    Layout layout = router.routes().layoutOf(count);
    router.routes().serve(layout);
    supersession =
        new RedisUnavailableException("Another instance has just moved the cache's keys", null);
    return new Partitions(router, layout);
  }

  /** Returns whether a request failed, without having run, because these were superseded. */
  @SuppressWarnings("ReferenceEquality")
  boolean withheld(RuntimeException failure) {
    return failure == supersession;
  }

  /** Emits each partition's number. */
  public Flux<Integer> all() {
    return router
        .<Integer>routed(sink -> sink.success(requireNonNull(layout()).partitions()))
        .flatMapMany(count -> Flux.range(0, count));
  }

  /** Sends one command, outside any batch, to a partition's primary. */
  public Mono<Answer> call(int partition, boolean tracked, Function<Session, Command> command) {
    return router.routed(sink -> send(partition, new Router.Single(command, tracked, true, sink)));
  }

  /** As an untracked {@code call}, but fails at once if the partition's slot is moving. */
  public Mono<Answer> attempt(int partition, Function<Session, Command> command) {
    return router.routed(sink -> send(partition, new Router.Single(command, false, false, sink)));
  }

  void send(int partition, Request request) {
    new RedirectingRequest(router, this, requireNonNull(layout()).slot(partition), request)
        .toOwner();
  }

  void requireCurrent() {
    if (supersession != null) {
      throw supersession;
    }
  }
}
