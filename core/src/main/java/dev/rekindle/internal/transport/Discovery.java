package dev.rekindle.internal.transport;

import dev.rekindle.RedisSetupException;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * Finds the primaries from the seeds, and keeps following them: over one link to a Sentinel or a
 * Cluster node, or, for plain seeds, by asking them again while the chosen one is down.
 */
final class Discovery {
  private static final long POLL_MILLIS = 250;
  private static final int CALM_POLLS_PER_CLUSTER_QUERY = 4;

  /** While there is trouble, the informant may be the one that is cut off. */
  private static final int TROUBLED_POLLS_PER_INFORMANT = 8;

  private static final int EXTRA_CANDIDATES = 3;

  /** A server that has told the topology, and the way to ask it again if it can change. */
  private record Informant(Link link, Topology topology, @Nullable Mono<Topology> query) {}

  private final Connector connector;
  private final List<RedisURI> seeds;
  private final String keyPrefix;
  private final Consumer<Topology> onTopology;
  private final BooleanSupplier troubled;
  private final Dialer<Informant> dialer;
  private List<RedisURI> clusterNodes = List.of();
  private @Nullable Informant informant;
  private Disposable poll = Disposables.disposed();
  private int polls;
  private int troubledPolls;

  Discovery(
      Connector connector,
      ConnectionSpec spec,
      Consumer<Topology> onTopology,
      Consumer<RuntimeException> onFailure,
      BooleanSupplier troubled) {
    this.connector = connector;
    this.seeds = List.copyOf(spec.seeds);
    this.keyPrefix = spec.keyPrefix;
    this.onTopology = onTopology;
    this.troubled = troubled;
    this.dialer =
        new Dialer<>(
            connector.loop,
            this::candidates,
            this::adopt,
            late -> late.link.close(Failures.closed()),
            onFailure);
  }

  void start() {
    stop();
    dialer.start();
  }

  void stop() {
    dialer.stop();
    poll.dispose();
    Informant old = informant;
    informant = null;
    if (old != null) {
      old.link.close(Failures.closed());
    }
  }

  private List<Mono<Informant>> candidates() {
    List<RedisURI> known = new ArrayList<>(clusterNodes);
    Collections.shuffle(known);
    Set<RedisURI> nodes =
        new LinkedHashSet<>(known.subList(0, Math.min(known.size(), EXTRA_CANDIDATES)));
    List<Mono<Informant>> attempts = new ArrayList<>();
    for (RedisURI seed : seeds) {
      if (seed.getSentinels().isEmpty()) {
        nodes.add(seed);
      }
      for (RedisURI sentinel : seed.getSentinels()) {
        attempts.add(
            connector.open(sentinel, false, link -> informant(link, askSentinel(link, seed))));
      }
    }
    nodes.forEach(node -> attempts.add(connector.open(node, true, link -> identify(link, node))));
    return attempts;
  }

  private Mono<Informant> identify(Link link, RedisURI uri) {
    return Hello.ask(link)
        .flatMap(hello -> {
          if (hello.mode().equals("cluster")) {
            return informant(
                link,
                link.call(Command.of("CLUSTER", "NODES"))
                    .map(nodes -> Topology.ofCluster(uri, nodes.text(0))));
          }
          if (hello.mode().equals("sentinel")) {
            throw new RedisSetupException(
                link.address
                    + " is a Sentinel: use redis-sentinel://"
                    + link.address
                    + "#<primary's name>",
                null);
          }
          hello.requirePrimary(link);
          return Sharding.probe(link, keyPrefix)
              .map(sharding -> new Informant(link, Topology.single(uri, sharding), null));
        });
  }

  private static Mono<Topology> askSentinel(Link link, RedisURI seed) {
    String name = seed.getSentinelMasterId();
    return link.call(Command.of("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name))
        .map(address -> {
          if (address.size() < 2) {
            throw new RedisSetupException(
                "The Sentinel at " + link.address + " knows no primary named \"" + name + "\"",
                null);
          }
          return Topology.single(
              Connector.sibling(seed, address.text(0), Integer.parseInt(address.text(1))),
              Sharding.NONE);
        });
  }

  private static Mono<Informant> informant(Link link, Mono<Topology> query) {
    return query.map(topology -> new Informant(link, topology, query));
  }

  private void adopt(Informant found) {
    informant = found;
    troubledPolls = 0;
    if (found.query == null) {
      found.link.close(Failures.closed());
    }
    report(found, found.topology);
  }

  private void report(Informant source, Topology topology) {
    clusterNodes = topology.cluster() ? topology.primaries() : List.of();
    onTopology.accept(topology);
    if (source.query != null || seeds.size() > 1) {
      pollLater(source);
    }
  }

  private void pollLater(Informant source) {
    poll = connector.loop.after(POLL_MILLIS, () -> poll(source));
  }

  private void poll(Informant source) {
    boolean trouble = troubled.getAsBoolean();
    troubledPolls = trouble ? troubledPolls + 1 : 0;
    if (troubledPolls > (source.query == null ? 0 : TROUBLED_POLLS_PER_INFORMANT)) {
      start();
    } else if (source.query == null
        || (source.topology.cluster() && !trouble && ++polls % CALM_POLLS_PER_CLUSTER_QUERY != 0)) {
      pollLater(source);
    } else {
      source.query.subscribe(
          topology -> ifCurrent(source, () -> report(source, topology)),
          failure -> ifCurrent(source, this::start));
    }
  }

  private void ifCurrent(Informant source, Runnable action) {
    if (source.equals(informant)) {
      action.run();
    }
  }
}
