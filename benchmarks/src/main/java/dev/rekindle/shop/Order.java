package dev.rekindle.shop;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An order for one product.
 *
 * @param lateMillis how long after {@code payBy} the expiry handler was called, if it cancelled
 */
record Order(
    long id, String product, int cents, Instant payBy, Status status, @Nullable Long lateMillis) {

  enum Status {
    UNPAID,
    PAID,
    CANCELLED
  }
}
