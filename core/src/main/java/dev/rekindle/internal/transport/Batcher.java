package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Turns the items of one kind that wait at the end of a turn into few commands, in order within
 * each partition. Batches are capped by count and by bytes, and so is what each partition has in
 * flight: large values cannot fill the connection that small ones share.
 *
 * <p>When the partitions are superseded, items are parked until every batch has been answered. Then
 * those that have not run go to the new partitions, each key's still in order.
 */
public abstract class Batcher<I extends BatchItem> {
  /** Small enough that Redis works on one batch while the loop decodes another. */
  private static final int BATCH_SIZE = 128;

  private static final int BATCH_BYTES = 256 << 10;

  /**
   * The batches in flight on a short link, and as many again for each millisecond of a long one.
   */
  private static final int WINDOW_BATCHES = 8;

  private static final int MAX_WINDOW_BATCHES = 256;
  private static final int WINDOW_BYTES = 5 << 19;

  /** Beyond this many, items that wait for their key hold up those behind them. */
  private static final int MAX_HELD = 1024;

  private final Router router;
  private final boolean tracked;
  private final List<@Nullable Lane> lanes = new ArrayList<>();

  private final Supplier<Partitions> current;

  /** Those that the lanes lead to. */
  private Partitions partitions;

  private List<I> parked = new ArrayList<>();
  private boolean switching;

  protected Batcher(Router router, Supplier<Partitions> current, boolean tracked) {
    this.router = router;
    this.current = current;
    this.partitions = current.get();
    this.tracked = tracked;
  }

  protected abstract Command command(int partition, List<I> batch, Session session);

  /** Gives the item at {@code index} of its batch its part of the reply. */
  protected abstract void complete(I item, int index, Reply reply, Session session);

  /**
   * Returns the key whose items must apply in order, or null if their order does not matter. Any
   * batch may have to be sent again, so such a key is in only one unanswered batch at a time.
   */
  protected @Nullable Object orderedBy(I item) {
    return null;
  }

  /** Returns whether a command for one item can be made to name just one Redis key. */
  protected boolean canGoAlone() {
    return true;
  }

  /** Fetches what each item needs to be sent by itself, because its slot is moving. */
  protected abstract Mono<?> prepareToSplit(int partition, List<I> batch);

  /** Returns how many items Redis has dealt with. It has not touched the rest, which go again. */
  protected int answered(Reply reply, int sent) {
    return sent;
  }

  /** Returns whether nothing may be sent now. If so, {@code resume} is run once it may. */
  protected boolean holdsBack(Runnable resume) {
    return false;
  }

  /** Readies items that were meant for superseded partitions. It ends on the loop. */
  protected abstract Mono<?> prepareToSwitch(List<I> items);

  /** Returns whether the batches under way went to partitions that are superseded by now. */
  protected final boolean isSuperseded() {
    return !partitions.equals(current.get());
  }

  private void switchPartitions() {
    if (switching
        || !isSuperseded()
        || lanes.stream().anyMatch(lane -> lane != null && lane.batchesInFlight > 0)) {
      return;
    }
    List<I> items = new ArrayList<>();
    for (Lane lane : lanes) {
      while (lane != null && !lane.queue.isEmpty()) {
        items.add(lane.queue.remove());
      }
    }
    items.addAll(parked);
    items.forEach(item -> item.alone = false);
    parked = new ArrayList<>();
    lanes.clear();
    partitions = current.get();
    switching = true;
    prepareToSwitch(items)
        .subscribe(
            null,
            failure -> {
              items.forEach(item -> Loop.run(() -> item.failed(Failures.unchecked(failure))));
              switched(new ArrayList<>());
            },
            () -> switched(items));
  }

  private void switched(List<I> items) {
    items.addAll(parked);
    parked = new ArrayList<>();
    switching = false;
    items.forEach(this::submit);
  }

  public final void submit(I item) {
    if (switching || isSuperseded()) {
      parked.add(item);
      router.loop().flushLater(this::switchPartitions);
      return;
    }
    if (lanes.isEmpty()) {
      Layout layout = partitions.layout();
      if (layout == null) {
        router.whenRouted(() -> submit(item), item::failed);
        return;
      }
      lanes.addAll(Collections.nCopies(layout.partitions(), null));
    }
    int partition = item.partition(requireNonNull(partitions.layout()));
    Lane lane = lanes.get(partition);
    if (lane == null) {
      lane = new Lane(partition);
      lanes.set(partition, lane);
    }
    lane.queue.add(item);
    lane.flushLater();
  }

  private final class Lane implements Runnable {
    final int partition;
    final ArrayDeque<I> queue = new ArrayDeque<>();
    final ArrayDeque<I> held = new ArrayDeque<>();
    final Map<Object, Batch> busyKeys = new HashMap<>();
    long window = WINDOW_BATCHES;
    int batchesInFlight;
    long bytesInFlight;
    boolean flushDue;
    boolean heldBack;

    Lane(int partition) {
      this.partition = partition;
    }

    void flushLater() {
      if (!flushDue && !queue.isEmpty()) {
        flushDue = true;
        router.loop().flushLater(this);
      }
    }

    @Override
    public void run() {
      flushDue = false;
      if (isSuperseded()) {
        switchPartitions();
        return;
      }
      if (heldBack || holdsBack(this::resume)) {
        heldBack = true;
        return;
      }
      while (hasNext() && batchesInFlight < window && bytesInFlight < WINDOW_BYTES) {
        Batch batch = cut();
        if (!batch.items.isEmpty()) {
          batchesInFlight++;
          bytesInFlight += batch.bytes;
          partitions.send(partition, batch);
        }
      }
    }

    private void resume() {
      heldBack = false;
      flushLater();
    }

    boolean hasNext() {
      return !queue.isEmpty() && held.size() < MAX_HELD;
    }

    Batch cut() {
      boolean alone = queue.element().alone;
      int size = Math.min(queue.size(), alone ? 1 : BATCH_SIZE);
      Batch batch = new Batch(this, size);
      while (hasNext() && batch.items.size() < size && batch.bytes < BATCH_BYTES) {
        I item = queue.remove();
        Object key = orderedBy(item);
        Batch owner = key == null ? null : busyKeys.putIfAbsent(key, batch);
        if (owner == null || owner.equals(batch)) {
          batch.items.add(item);
          batch.bytes += item.bytes();
        } else {
          held.add(item);
        }
      }
      return batch;
    }
  }

  private final class Batch implements Request {
    final List<I> items;
    int bytes;
    private final Lane lane;

    Batch(Lane lane, int capacity) {
      this.lane = lane;
      this.items = new ArrayList<>(capacity);
    }

    @Override
    public Command command(Session session) {
      lane.window = Math.min(WINDOW_BATCHES * (1 + session.roundTripMillis()), MAX_WINDOW_BATCHES);
      long sequence = router.loop().nextSequence();
      // What an item takes along when it goes alone is no newer than its first attempt.
      for (int i = 0; i < items.size() && !items.getFirst().alone; i++) {
        items.get(i).sentAt = sequence;
      }
      return Batcher.this.command(lane.partition, items, session);
    }

    @Override
    public boolean tracked() {
      return tracked;
    }

    @Override
    public void replied(Reply reply, Session session) {
      land();
      int answered = answered(reply, items.size());
      items.subList(answered, items.size()).reversed().forEach(lane.queue::addFirst);
      lane.flushLater();
      for (int i = 0; i < answered; i++) {
        try {
          complete(items.get(i), i, reply, session);
        } catch (Throwable e) {
          Loop.dropped(e);
          I item = items.get(i);
          Loop.run(() -> item.failed(Failures.unchecked(e))); // Or its caller would wait for ever.
        }
      }
    }

    @Override
    public void failed(RuntimeException failure) {
      land();
      if (partitions.withheld(failure)) {
        items.reversed().forEach(lane.queue::addFirst);
      } else {
        items.forEach(item -> Loop.run(() -> item.failed(failure)));
      }
    }

    /** Those behind it have waited too, and would each wait as long again. */
    @Override
    public void gaveUp(RuntimeException failure) {
      failed(failure);
      for (I next; (next = lane.queue.poll()) != null; ) {
        I item = next;
        Loop.run(() -> item.failed(failure));
      }
    }

    @Override
    public boolean split() {
      items.forEach(item -> item.metMovingSlot = true);
      if (!canGoAlone()) {
        return false;
      }
      prepareToSplit(lane.partition, items)
          .subscribe(_ -> sendEachAlone(), failure -> failed(Failures.unchecked(failure)));
      return true;
    }

    private void sendEachAlone() {
      land();
      for (int i = items.size() - 1; i >= 0; i--) {
        items.get(i).alone = true;
        lane.queue.addFirst(items.get(i));
      }
      lane.flushLater();
    }

    private void land() {
      lane.batchesInFlight--;
      lane.bytesInFlight -= bytes;
      for (int i = 0; i < items.size() && !lane.busyKeys.isEmpty(); i++) {
        lane.busyKeys.remove(orderedBy(items.get(i)));
      }
      while (!lane.held.isEmpty()) {
        lane.queue.addFirst(lane.held.removeLast());
      }
      lane.flushLater();
      if (isSuperseded()) {
        router.loop().flushLater(Batcher.this::switchPartitions);
      }
    }
  }
}
