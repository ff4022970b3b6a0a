package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.ExpiryStats;
import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Router;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Settles, lists and counts a reliable cache's events. Publishers are thread-safe; the rest is for
 * the loop.
 */
public final class Events {
  private static final int MAX_REASON_BYTES = 255;

  private final ScriptEnvelope envelope;
  private final ScriptBatcher settle;

  public Events(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.settle = new ScriptBatcher(envelope, Scripts.SETTLE, ScriptBatcher.Shape.EVENTS, false);
  }

  public void acknowledge(Event.Receipt receipt, Completion completion) {
    Runnable alone =
        () -> settle.submit(new ScriptBatcher.Item(receipt.key(), 'A', receipt.id(), completion));
    if (receipt.claim == null) {
      alone.run();
    } else {
      receipt.claim.acknowledge(receipt.place, alone, completion);
    }
  }

  /** Makes a held event visible after a delay: to keep it, to retry it, or to let go of it. */
  public void postpone(Event.Receipt receipt, long millis, Completion completion) {
    submit(receipt, 'V', millis, "", completion);
  }

  /** Undoes a claim whose event was not handled, without using up an attempt. */
  public void handBack(Event.Receipt receipt) {
    submit(receipt, 'U', 0, "", Completion.IGNORED);
  }

  public void park(Event.Receipt receipt, String reason, Completion completion) {
    submit(receipt, 'P', 0, reason, completion);
  }

  public void requeue(Event.Receipt receipt, Completion completion) {
    submit(receipt, 'Q', 0, "", completion);
  }

  public void discard(Event.Receipt receipt, Completion completion) {
    submit(receipt, 'D', 0, "", completion);
  }

  private void submit(
      Event.Receipt receipt, char action, long delay, String reason, Completion completion) {
    byte[] text = reason.getBytes(UTF_8);
    int length = Math.min(text.length, MAX_REASON_BYTES);
    ByteBuffer details = ByteBuffer.allocate(11 + length).putInt(receipt.attempt());
    Entry.putSixBytes(details, delay).put((byte) length).put(text, 0, length);
    ScriptBatcher.Item item =
        new ScriptBatcher.Item(receipt.key(), action, receipt.id(), details.array(), completion);
    item.replyBytes = envelope.valueBytes(); // The script reads the whole record.
    if (receipt.claim == null) {
      settle.submit(item);
    } else {
      receipt.claim.spillThen(() -> settle.submit(item), completion);
    }
  }

  public Flux<Event> deadLetters() {
    return envelope
        .wholeCache()
        .thenMany(envelope.router.partitions())
        .concatMap(
            partition ->
                Pages.from(
                    deadLetters(partition, EncodedEntry.NOTHING),
                    last ->
                        last.isEmpty()
                            ? null
                            : deadLetters(partition, last.get(last.size() - 1).receipt().id())),
            0)
        .concatMapIterable(page -> page, 1);
  }

  private Mono<List<Event>> deadLetters(int partition, byte[] after) {
    return envelope
        .router
        .call(
            partition,
            false,
            _ -> envelope.script(Scripts.DEAD_LETTERS, partition, EncodedEntry.NOTHING).add(after))
        .map(answer -> Event.readAll(answer.reply()));
  }

  public Mono<ExpiryStats> stats() {
    return envelope
        .wholeCache()
        .thenMany(envelope.router.partitions())
        .flatMap(partition ->
            envelope.router.call(
                partition,
                false,
                _ -> envelope.script(Scripts.BACKLOG, partition, EncodedEntry.NOTHING)))
        .map(Router.Answer::reply)
        .reduce(
            new ExpiryStats(0, 0, 0, Duration.ZERO),
            (sum, reply) ->
                new ExpiryStats(
                    sum.backlog() + reply.number(0),
                    sum.pending() + reply.number(1),
                    sum.deadLetters() + reply.number(2),
                    Duration.ofMillis(Math.max(sum.oldestDueAge().toMillis(), reply.number(3)))));
  }
}
