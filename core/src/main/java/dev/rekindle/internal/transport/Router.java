package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * The transport's front: sends each request to the primary of its partition. Until the topology has
 * been discovered once, the key layout is unknown and requests wait, or fail if discovery has.
 * Methods that return a publisher may be called from any thread; the rest belong to the loop.
 */
public final class Router {
  private static final Logger LOG = LoggerFactory.getLogger(Router.class);
  private static final long DRAIN_POLL_MILLIS = 5;

  /** A reply, and the session that it came from. */
  public record Answer(Reply reply, Session session) {}

  private record Unrouted(Runnable action, Consumer<RuntimeException> onFailure) {}

  final Connector connector;
  final Pauses pauses;
  int unfinishedRequests;
  private final Admission admission;

  private final int partitions;
  private final Invalidations invalidations;
  private final Discovery discovery;
  private final List<Unrouted> unrouted = new ArrayList<>();
  private Disposable patience = Disposables.disposed();
  private @Nullable Routes routes;
  private @Nullable RuntimeException discoveryFailure;
  private boolean outage;
  private boolean shutDown;
  private volatile boolean available;

  public Router(ConnectionSpec spec, Invalidations invalidations) {
    this.connector = new Connector(spec);
    this.admission = new Admission(spec.maxPendingOperations);

    this.pauses = new Pauses(connector.loop);
    this.partitions = spec.partitions;
    this.invalidations = invalidations;
    this.discovery =
        new Discovery(connector, spec, this::discovered, this::undiscovered, () -> !available);
  }

  /** Starts connecting. Thread-safe. */
  public void start() {
    long millis = connector.connectTimeoutMillis;
    loop()
        .execute(() -> {
          patience =
              loop()
                  .after(
                      millis,
                      () ->
                          undiscovered(
                              new RedisUnavailableException(
                                  "Redis was not connected within " + millis + " ms", null)));
          discovery.start();
        });
  }

  private void discovered(Topology topology) {
    if (routes == null) {
      routes = new Routes(connector, topology, partitions, invalidations, this::reviewState);
    }
    routes.update(topology);
    discoveryFailure = null;
    releaseUnrouted();
  }

  private void undiscovered(RuntimeException failure) {
    discoveryFailure = failure;
    releaseUnrouted();
  }

  private void releaseUnrouted() {
    patience.dispose();
    reviewState();
    List<Unrouted> waiting = List.copyOf(unrouted);
    unrouted.clear();
    waiting.forEach(each -> Loop.run(() -> whenRouted(each.action, each.onFailure)));
  }

  private void reviewState() {
    available = routes != null && routes.allUp();
    RuntimeException failure = routes == null ? discoveryFailure : routes.failure();
    if (failure != null && !outage && !shutDown) {
      outage = true;
      LOG.warn("Redis outage began: {}", failure.getMessage());
    } else if (available && outage) {
      outage = false;
      LOG.info("Redis outage ended");
    }
  }

  /** Returns the key layout, or null before the topology is known. */
  public @Nullable Layout layout() {
    return routes == null ? null : routes.layout;
  }

  /** Runs an action once the layout is known. */
  public void whenRouted(Runnable action, Consumer<RuntimeException> onFailure) {
    if (routes != null) {
      action.run();
    } else if (discoveryFailure != null) {
      onFailure.accept(Failures.again(discoveryFailure));
    } else {
      unrouted.add(new Unrouted(action, onFailure));
    }
  }

  <T> Mono<T> routed(Consumer<MonoSink<T>> action) {
    return Mono.create(sink ->
        loop()
            .execute(() -> {
              if (shutDown) {
                sink.error(Failures.closed());
              } else {
                whenRouted(() -> action.accept(sink), sink::error);
              }
            }));
  }

  /** Emits every primary that may hold keys. */
  public Flux<Primary> primaries() {
    return this.<List<Primary>>routed(sink -> sink.success(routes().primaries()))
        .flatMapIterable(primaries -> primaries);
  }

  /** Emits whether keys can move between primaries. */
  public Mono<Boolean> isCluster() {
    return routed(sink -> sink.success(routes().isCluster()));
  }

  /** Sends one untracked command to the primary of a key that need not be in any partition. */
  public Mono<Answer> call(byte[] key, Function<Session, Command> command) {
    return call(key, false, command);
  }

  /** As that, on the tracked connection if asked. */
  public Mono<Answer> call(byte[] key, boolean tracked, Function<Session, Command> command) {
    return routed(sink ->
        new RedirectingRequest(this, new Single(command, tracked, true, sink)).toOwnerOf(key));
  }

  /** Sends one command without keys to a primary. */
  public Mono<Answer> call(Primary primary, boolean tracked, Function<Session, Command> command) {
    return routed(sink ->
        new RedirectingRequest(this, new Single(command, tracked, true, sink)).to(primary, false));
  }

  /** Completes once every partition's primary has answered. */
  public Mono<Void> ping() {
    return this.<Set<Primary>>routed(sink -> sink.success(routes().owners()))
        .flatMapIterable(primaries -> primaries)
        .flatMap(primary -> call(primary, false, _ -> Command.of("TIME")))
        .then();
  }

  /** Completes once every primary's clock has been read afresh, and its pushes so far heard. */
  public Mono<Void> catchUp() {
    return primaries()
        .flatMap(primary -> call(primary, false, _ -> Command.of("TIME")))
        .flatMap(answer -> answer.session().beat())
        .then();
  }

  /** Lets requests under way finish, for up to the command timeout, then stops everything. */
  public Mono<Void> close() {
    return Mono.<Void>create(sink ->
            loop().execute(() -> drain(loop().millis() + connector.commandTimeoutMillis, sink)))
        .then(connector.shutDown());
  }

  private void drain(long giveUpAt, MonoSink<Void> sink) {
    loop()
        .after(
            DRAIN_POLL_MILLIS,
            () -> {
              if ((unfinishedRequests > 0 || !unrouted.isEmpty()) && loop().millis() < giveUpAt) {
                drain(giveUpAt, sink);
                return;
              }
              shutDown = true;

              discovery.stop();
              if (routes != null) {
                routes.close();
              }
              undiscovered(Failures.closed());
              pauses.close();
              loop().after(0, sink::success);
            });
  }

  Routes routes() {
    return requireNonNull(routes);
  }

  boolean isShutDown() {
    return shutDown;
  }

  /** Thread-safe. */
  public Loop loop() {
    return connector.loop;
  }

  /** Thread-safe. */
  public Admission admission() {
    return admission;
  }

  /** Thread-safe. */
  public boolean isAvailable() {
    return available;
  }

  record Single(
      Function<Session, Command> builder,
      boolean tracked,
      boolean waitsForSlot,
      MonoSink<Answer> sink)
      implements Request {
    @Override
    public Command command(Session session) {
      return builder.apply(session);
    }

    @Override
    public void replied(Reply reply, Session session) {
      sink.success(new Answer(reply, session));
    }

    @Override
    public void failed(RuntimeException failure) {
      sink.error(failure);
    }
  }
}
