package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Item;

/**
 * The dimensions of a load. Cells vary one of them at a time.
 *
 * @param otherThreads whether calls start on threads of the application, rather than on the thread
 *     that completed the last one
 */
public record Shape(int keys, int valueBytes, int inFlight, boolean zipf, boolean otherThreads) {
  public static final Shape USUAL = new Shape(20_000, Item.USUAL_BYTES, 256, false, false);

  public Shape withKeys(int count) {
    return new Shape(count, valueBytes, inFlight, zipf, otherThreads);
  }

  public Shape withValueBytes(int bytes) {
    return new Shape(keys, bytes, inFlight, zipf, otherThreads);
  }

  public Shape withInFlight(int calls) {
    return new Shape(keys, valueBytes, calls, zipf, otherThreads);
  }

  public Shape withZipfKeys() {
    return new Shape(keys, valueBytes, inFlight, true, otherThreads);
  }

  public Shape onOtherThreads() {
    return new Shape(keys, valueBytes, inFlight, zipf, true);
  }
}
