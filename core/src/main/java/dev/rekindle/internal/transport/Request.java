package dev.rekindle.internal.transport;

/** One command on its way to a primary. It ends with exactly one of replied, failed, or a split. */
interface Request {

  /** Builds the command, anew for each attempt. If this throws, the request fails. */
  Command command(Session session);

  boolean tracked();

  void replied(Reply reply, Session session);

  void failed(RuntimeException failure);

  /** Sends each of its keys in a request of its own, and returns false if it has only one. */
  default boolean split() {
    return false;
  }
}
