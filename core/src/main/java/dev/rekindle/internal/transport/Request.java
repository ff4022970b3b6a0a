package dev.rekindle.internal.transport;

/** One command on its way to a primary. It ends with exactly one of replied, failed, or a split. */
interface Request {

  /** Builds the command, anew for each attempt. If this throws, the request fails. */
  Command command(Session session);

  boolean tracked();

  void replied(Reply reply, Session session);

  void failed(RuntimeException failure);

  /** Fails after being told to try again for too long. */
  default void gaveUp(RuntimeException failure) {
    failed(failure);
  }

  /** Returns whether it waits for a slot that is moving, rather than fail. */
  default boolean waitsForSlot() {
    return true;
  }

  /** Sends each of its keys in a request of its own, and returns false if that would not help. */
  default boolean split() {
    return false;
  }
}
