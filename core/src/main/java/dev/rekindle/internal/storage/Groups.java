package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.internal.transport.Command;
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

  /** Has a group's name once for each of its consumers on this instance. */
  private final List<String> wanted = new CopyOnWriteArrayList<>();

  public Groups(ScriptEnvelope envelope) {
    this.envelope = envelope;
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
            envelope.inOnePlace(
                catchUp().thenMany(envelope.partitions()).flatMap(this::join).then(catchUp())),
        Disposable::dispose);
  }

  /** Adds the groups of a place that the cache has left. */
  Mono<Void> adopt(Collection<String> groups) {
    return envelope
        .partitions()
        .filter(_ -> !groups.isEmpty())
        .flatMap(partition -> change(partition, groups, ""))
        .then();
  }

  /** Emits the groups in the order of their names. */
  public Flux<String> names() {
    Mono<List<String>> sorted =
        admitted()
            .then(catchUp())
            .thenMany(envelope.partitions())
            .flatMap(partition ->
                envelope.call(partition, false, _ -> Command.of("GET", key(partition))))
            .mapNotNull(answer -> (byte[]) answer.reply().get(0))
            .flatMapIterable(Groups::parse)
            .distinct()
            .collectSortedList();
    return envelope.inOnePlace(sorted).flatMapIterable(names -> names);
  }

  /** Stops giving a group events, and then deletes those that it has. */
  public Mono<Void> retire(Events group) {
    return envelope.inOnePlace(
        envelope
            .wholeCache()
            .then(catchUp())
            .thenMany(envelope.partitions())
            .flatMap(
                partition -> change(partition, List.of(), group.name).then(group.drop(partition)))
            .then(catchUp()));
  }

  /** Completes once the descriptor has admitted this instance, and former groups have come. */
  private Mono<?> admitted() {
    return envelope.takeover.groupsAdopted();
  }

  /** Follows the cache, if another instance has taken it to another place since. */
  private Mono<Void> catchUp() {
    return envelope.partitions().then(envelope.opener.describeAfresh()).then();
  }

  private Mono<List<String>> change(int partition, Collection<String> added, String removed) {
    return envelope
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
