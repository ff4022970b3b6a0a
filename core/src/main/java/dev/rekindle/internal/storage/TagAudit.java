package dev.rekindle.internal.storage;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Primary;
import dev.rekindle.internal.transport.Session;
import java.util.Set;
import java.util.stream.Collectors;
import reactor.core.publisher.Mono;

/** Tells whether eviction may have left entries outside a tag index. Thread-safe. */
public final class TagAudit {
  /** How many keys a server had evicted. While this stays equal, it has lost no index. */
  public record Evictions(Session session, String count) {}

  private final ScriptEnvelope envelope;
  private final TagIndex index;

  public TagAudit(TagIndex index) {
    this.envelope = index.envelope;
    this.index = index;
  }

  /**
   * Runs a check that leaves no entry outside the index, and marks the indexes that lasted through
   * it.
   */
  public Mono<Void> complete(Mono<Void> check) {
    return envelope
        .router
        .partitions()
        .flatMap(partition ->
            index
                .step(partition, 'U', EncodedEntry.NOTHING)
                .map(name -> index.step(partition, 'V', name.bytes(0))))
        .collectList()
        .flatMap(marks -> check.then(Mono.when(marks)));
  }

  /** Emits whether every entry is known to be in the index. */
  public Mono<Boolean> isComplete() {
    return envelope
        .router
        .partitions()
        .flatMap(partition -> index.step(partition, 'C', EncodedEntry.NOTHING))
        .all(reply -> reply.number(0) == 1);
  }

  /**
   * Emits the counts of the primaries that may evict, or have. One that will not tell always seems
   * to have.
   */
  public Mono<Set<Evictions>> evictions() {
    if (!envelope.contents.isReplaceable()) {
      return Mono.just(Set.of()); // Its index has no TTL, and allkeys policies are refused.
    }
    return envelope.router.primaries().flatMap(this::evictionsOn).collect(Collectors.toSet());
  }

  /** A server that no longer evicts may have done so before. */
  private Mono<Evictions> evictionsOn(Primary primary) {
    return envelope
        .router
        .call(primary, false, session -> Command.of("INFO", "stats"))
        .map(info -> new Evictions(info.session(), info.reply().infoField("evicted_keys")))
        .onErrorComplete(RedisSetupException.class)
        .filter(told -> !told.count.isEmpty())
        .switchIfEmpty(
            envelope
                .router
                .call(primary, false, session -> Command.of("TIME"))
                .filter(time -> time.session().mayEvict())
                .map(time ->
                    new Evictions(
                        time.session(), time.reply().text(0) + "." + time.reply().text(1))))
        .filter(evictions -> evictions.session.mayEvict() || !evictions.count.equals("0"));
  }
}
