package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Router;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Which consumer groups a cache has. Each partition lists them, and a claim there gives its events
 * to all on that list. Thread-safe.
 */
public final class Groups {
  static final String KEY = "groups";

  private final ScriptEnvelope envelope;
  private final Router router;

  /** Has a group's name once for each of its consumers on this instance. */
  private final List<String> wanted = new CopyOnWriteArrayList<>();

  public Groups(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.router = envelope.router;
  }

  static List<String> parse(byte[] names) {
    return Stream.of(new String(names, US_ASCII).split(",", -1))
        .filter(name -> !name.isEmpty())
        .toList();
  }

  /**
   * Until it is disposed of, no consumer on this instance starts without this group existing. So
   * groups that start together all get a backlog.
   */
  public Disposable want(String group) {
    wanted.add(group);
    return Disposables.composite(() -> wanted.remove(group));
  }

  /** Adds the wanted groups to a partition, and emits all that it has. */
  Mono<List<String>> join(int partition) {
    return admitted().then(change(partition, wanted, ""));
  }

  public Mono<Void> create(Events group) {
    return Mono.using(
        () -> want(group.name),
        // A takeover that comes after the second look finds the group, and takes it along.
        _ ->
            stillAdmitted().thenMany(router.partitions()).flatMap(this::join).then(stillAdmitted()),
        Disposable::dispose);
  }

  /** Adds the groups of a place that the cache has left. */
  Mono<Void> adopt(Collection<String> groups) {
    return router
        .partitions()
        .filter(_ -> !groups.isEmpty())
        .flatMap(partition -> change(partition, groups, ""))
        .then();
  }

  /** Emits the groups in the order of their names. */
  public Flux<String> names() {
    return admitted()
        .then(stillAdmitted())
        .thenMany(router.partitions())
        .flatMap(partition -> router.call(partition, false, _ -> Command.of("GET", key(partition))))
        .mapNotNull(answer -> (byte[]) answer.reply().get(0))
        .flatMapIterable(Groups::parse)
        .distinct()
        .sort();
  }

  /** Stops giving a group events, and then deletes those that it has. */
  public Mono<Void> retire(Events group) {
    return envelope
        .wholeCache()
        .then(stillAdmitted())
        .thenMany(router.partitions())
        .flatMap(partition -> change(partition, List.of(), group.name).then(group.drop(partition)))
        .then(stillAdmitted());
  }

  /** Completes once the descriptor has admitted this instance, and former groups have come. */
  private Mono<?> admitted() {
    return requireNonNull(envelope.takeover).groupsAdopted();
  }

  /** Fails if another instance has taken the cache to another place since. */
  private Mono<Void> stillAdmitted() {
    return router.partitions().then(envelope.opener.describeAfresh()).then();
  }

  private Mono<List<String>> change(int partition, Collection<String> added, String removed) {
    return router
        .call(
            partition,
            false,
            session -> {
              envelope.requireSuitable(session);
              return Command.script(Scripts.GROUPS, 1, 256)
                  .add(key(partition))
                  .addDeadline()
                  .add(String.join(",", added))
                  .add(removed);
            })
        .map(answer -> parse(answer.reply().bytes(0)));
  }

  private String key(int partition) {
    return envelope.keyspace.place().ownKey(partition, KEY);
  }
}
