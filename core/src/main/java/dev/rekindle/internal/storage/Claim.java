package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.transport.Command;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/**
 * Entries that were claimed together. Redis keeps them as one list, so that taking and
 * acknowledging them costs a few commands for all rather than several for each. Anything else that
 * is asked for one of them spills the claim into single pending events first, as does a lapse. For
 * the loop only.
 *
 * <p>It has one script in flight at a time, which keeps the requests for an event in order.
 */
final class Claim {
  /** A request for one event, and the way to make it once the event is by itself. */
  private record Waiter(boolean acknowledges, Runnable alone, Completion completion) {}

  private final Events group;
  private final int partition;
  private final byte[] token;
  private final byte[] mask;
  private List<Waiter> waiting = new ArrayList<>();
  private boolean busy;
  private boolean gone;

  Claim(Events group, int partition, byte[] token, int size) {
    this.group = group;
    this.partition = partition;
    this.token = token;
    this.mask = new byte[size];
    Arrays.fill(mask, (byte) '0');
  }

  static String listName(byte[] token) {
    return "claim:" + new String(token, US_ASCII);
  }

  /** Names the key of an entry that is too large to pass through a script into the list. */
  static String entryName(byte[] token) {
    return "entry:" + new String(token, US_ASCII);
  }

  void acknowledge(int place, Runnable alone, Completion completion) {
    mask[place] = '1';
    add(new Waiter(true, alone, completion));
  }

  void spillThen(Runnable alone, Completion completion) {
    add(new Waiter(false, alone, completion));
  }

  private void add(Waiter waiter) {
    if (gone) {
      waiter.alone.run();
      return;
    }
    waiting.add(waiter);
    if (!busy) {
      busy = true;
      group.envelope.router.loop().flushLater(this::flush);
    }
  }

  private void flush() {
    List<Waiter> sent = waiting;
    waiting = new ArrayList<>();
    boolean spill = sent.stream().anyMatch(waiter -> !waiter.acknowledges);
    group
        .envelope
        .inOnePlace(Mono.defer(() -> group.call(partition, () -> command(spill ? 'S' : 'A'))))
        .subscribe(
            reply -> {
              boolean existed = reply.number(0) == 1;
              gone = spill || !existed;
              finish(
                  sent,
                  waiter -> {
                    if (existed && waiter.acknowledges) {
                      waiter.completion.done(Completion.Outcome.DONE);
                    } else {
                      waiter.alone.run();
                    }
                  });
            },
            failure ->
                finish(sent, waiter -> waiter.completion.failed((RuntimeException) failure)));
  }

  private void finish(List<Waiter> sent, Consumer<Waiter> outcome) {
    sent.forEach(waiter -> Loop.run(() -> outcome.accept(waiter)));
    List<Waiter> next = waiting;
    waiting = new ArrayList<>();
    busy = false;
    next.forEach(this::add);
  }

  Command command(char action) {
    return group
        .script(Scripts.SETTLE_CLAIM, partition, listName(token), entryName(token))
        .add(String.valueOf(action))
        .add(token)
        .add(mask);
  }
}
