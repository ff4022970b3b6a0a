package dev.rekindle.internal.transport;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns the operations of one kind that wait at the end of a turn into few commands, in order
 * within each partition. Batches are capped by count and by bytes, and so is what each partition
 * has in flight: large values cannot fill the connection that small ones share.
 */
public abstract class Batcher<O extends Operation> {
  /** Small enough that Redis works on one batch while the loop decodes another. */
  private static final int BATCH_SIZE = 128;

  private static final int BATCH_BYTES = 256 << 10;
  private static final int WINDOW_BATCHES = 8;
  private static final int WINDOW_BYTES = 5 << 19;

  private final Router router;
  private final boolean tracked;
  private final List<@Nullable Lane> lanes = new ArrayList<>();

  protected Batcher(Router router, boolean tracked) {
    this.router = router;
    this.tracked = tracked;
  }

  protected abstract Command command(int partition, List<O> batch, Session session);

  /** Gives the operation at {@code index} of its batch its part of the reply. */
  protected abstract void complete(O operation, int index, Reply reply, Session session);

  public final void submit(O operation) {
    if (lanes.isEmpty()) {
      Layout layout = router.layout();
      if (layout == null) {
        router.whenRouted(() -> submit(operation), operation::failed);
        return;
      }
      lanes.addAll(Collections.nCopies(layout.partitions(), null));
    }
    int partition = operation.partition(lanes.size());
    Lane lane = lanes.get(partition);
    if (lane == null) {
      lane = new Lane(partition);
      lanes.set(partition, lane);
    }
    lane.queue.add(operation);
    lane.flushLater();
  }

  private final class Lane implements Runnable {
    final int partition;
    final ArrayDeque<O> queue = new ArrayDeque<>();
    int batchesInFlight;
    long bytesInFlight;
    boolean flushDue;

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
      while (!queue.isEmpty() && batchesInFlight < WINDOW_BATCHES && bytesInFlight < WINDOW_BYTES) {
        List<O> operations = new ArrayList<>(Math.min(queue.size(), BATCH_SIZE));
        int bytes = 0;
        while (!queue.isEmpty() && operations.size() < BATCH_SIZE && bytes < BATCH_BYTES) {
          O operation = queue.remove();
          operations.add(operation);
          bytes += operation.bytes();
        }
        send(operations, bytes);
      }
    }

    void send(List<O> operations, int bytes) {
      batchesInFlight++;
      bytesInFlight += bytes;
      router.send(partition, new Batch(this, operations, bytes));
    }
  }

  private final class Batch implements Request {
    private final Lane lane;
    private final List<O> operations;
    private final int bytes;

    Batch(Lane lane, List<O> operations, int bytes) {
      this.lane = lane;
      this.operations = operations;
      this.bytes = bytes;
    }

    @Override
    public Command command(Session session) {
      long sequence = router.loop().nextSequence();
      for (int i = 0; i < operations.size(); i++) {
        operations.get(i).sentAt = sequence;
      }
      return Batcher.this.command(lane.partition, operations, session);
    }

    @Override
    public boolean tracked() {
      return tracked;
    }

    @Override
    public void replied(Reply reply, Session session) {
      land();
      for (int i = 0; i < operations.size(); i++) {
        try {
          complete(operations.get(i), i, reply, session);
        } catch (Throwable e) {
          Loop.dropped(e);
        }
      }
    }

    @Override
    public void failed(RuntimeException failure) {
      land();
      operations.forEach(operation -> Loop.run(() -> operation.failed(failure)));
    }

    @Override
    public boolean split() {
      if (operations.size() == 1) {
        return false;
      }
      land();
      operations.forEach(operation -> lane.send(List.of(operation), operation.bytes()));
      return true;
    }

    private void land() {
      lane.batchesInFlight--;
      lane.bytesInFlight -= bytes;
      lane.flushLater();
    }
  }
}
