package dev.rekindle.internal.transport;

/** One key's part of a batched command. */
public abstract class BatchItem {
  long sentAt;

  /** Whether it must be sent by itself, because its slot is moving. */
  boolean alone;

  boolean metMovingSlot;

  /** Returns whether Redis has refused it because its keys were not all on one side of a move. */
  public final boolean metMovingSlot() {
    return metMovingSlot;
  }

  /** Returns the loop's sequence number at which it was sent, or zero while it is still queued. */
  public final long sentAt() {
    return sentAt;
  }

  protected abstract int partition(Layout layout);

  /** Returns about how many bytes it adds to the command and the reply. */
  protected abstract int bytes();

  public abstract void failed(RuntimeException failure);
}
