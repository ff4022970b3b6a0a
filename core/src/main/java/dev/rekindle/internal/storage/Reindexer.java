package dev.rekindle.internal.storage;

import dev.rekindle.ReindexProgress;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.transport.Command;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Brings the tiers' sorted sets in line with the entries. Thread-safe. */
public final class Reindexer {
  /** A bit in what {@code tidy.lua} answers. */
  static final int NEEDS_TAGS = 2;

  private static final ReindexProgress NOTHING_YET = new ReindexProgress(0, 0, 0);

  private final ScriptEnvelope envelope;
  private final Loop loop;
  private final Scanner scanner;
  private final ScriptBatcher batcher;

  public Reindexer(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.loop = envelope.router.loop();
    this.scanner = new Scanner(envelope);
    this.batcher = new ScriptBatcher(envelope, Scripts.TIDY, ScriptBatcher.Shape.KEYS, true);
  }

  public Flux<ReindexProgress> reindex() {
    return envelope
        .wholeCache()
        .thenMany(scanner.entries())
        .concatWith(scanner.tagged())
        .concatMap(this::reindex, 0)
        .concatWith(
            scanner
                .indexed()
                .concatMap(
                    page ->
                        reindex(page.keys()).zipWhen(done -> dropIfFormer(page), Reindexer::sum),
                    0))
        .scan(Reindexer::sum);
  }

  /** Empties the sets of a former tier table, whose entries have just been filed anew. */
  private Mono<ReindexProgress> dropIfFormer(Scanner.Listed page) {
    if (page.keys().isEmpty()
        || envelope.sweptTiers.stream()
            .anyMatch(tier -> page.set().endsWith(ScriptEnvelope.tierName(tier)))) {
      return Mono.just(NOTHING_YET);
    }
    Command removal = Command.of("ZREM", page.set());
    page.keys().forEach(key -> removal.add(key.id));
    return envelope
        .call(page.partition(), false, session -> removal)
        .map(answer -> new ReindexProgress(0, 0, answer.reply().number(0)));
  }

  private Mono<ReindexProgress> reindex(List<Key> page) {
    return Flux.fromIterable(page)
        .flatMap(key ->
            Completion.toMono(
                loop,
                done ->
                    batcher.submit(new ScriptBatcher.Item(key, 'I', EncodedEntry.NOTHING, done))))
        .map(outcome -> new ReindexProgress(1, outcome.code() % 2, outcome.code() / 4))
        .reduce(NOTHING_YET, Reindexer::sum);
  }

  private static ReindexProgress sum(ReindexProgress a, ReindexProgress b) {
    return new ReindexProgress(
        a.scanned() + b.scanned(), a.filed() + b.filed(), a.dropped() + b.dropped());
  }
}
