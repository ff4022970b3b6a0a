package dev.rekindle.expiry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.stream.Stream;

/** Hands what arrives on Rekindle's thread to the test's thread. Adding never takes a lock. */
final class Inbox<T> {
  private final BlockingQueue<T> arrived = new LinkedTransferQueue<>();

  void add(T item) {
    arrived.add(item);
  }

  /** Waits for the next item. */
  T next() {
    try {
      T item = arrived.poll(ExpiryFixture.PATIENCE.toMillis(), MILLISECONDS);
      assertThat(item).as("the next item").isNotNull();
      return item;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError(e);
    }
  }

  List<T> next(int count) {
    return Stream.generate(this::next).limit(count).toList();
  }

  /** Returns what has arrived and was not yet taken. */
  List<T> unread() {
    return List.copyOf(arrived);
  }
}
