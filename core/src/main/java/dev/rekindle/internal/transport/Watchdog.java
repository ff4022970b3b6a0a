package dev.rekindle.internal.transport;

import dev.rekindle.internal.engine.Loop;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/**
 * Notices that a connection is silent: a command is unanswered, and for the command timeout no byte
 * of a reply has arrived and the peer has taken none of a large command.
 */
final class Watchdog {
  /** After a stall of this JVM, replies may lie unread in the socket. */
  private static final long SECOND_LOOK_MILLIS = 10;

  /**
   * The end of a large command drains unseen through the buffers of sockets and proxies. It gets
   * one more timeout for each of these.
   */
  private static final long UNSEEN_BYTES_PER_TIMEOUT = 1 << 20;

  private static final long MAX_UNSEEN_BYTES = 8 << 20;

  /** Stands for the size of the oldest unanswered command while there is none. */
  static final long IDLE = -1;

  private final Loop loop;
  private final long timeoutMillis;
  private final LongSupplier oldestCommandBytes;
  private final Runnable onSilence;
  private @Nullable Disposable timer;
  private long lastProgress;
  private long progressBeforeLastRead;

  Watchdog(Loop loop, long timeoutMillis, LongSupplier oldestCommandBytes, Runnable onSilence) {
    this.loop = loop;
    this.timeoutMillis = timeoutMillis;
    this.oldestCommandBytes = oldestCommandBytes;
    this.onSilence = onSilence;
  }

  /** Watches until no command is unanswered. */
  void watch() {
    if (timer == null) {
      timer = loop.after(timeoutMillis, () -> check(false));
    }
  }

  /** Counts the silence from now: a reply has come, or a command is the first for a while. */
  void restart(long now) {
    lastProgress = now;
    progressBeforeLastRead = now;
  }

  void bytesMoved() {
    progressBeforeLastRead = lastProgress;
    lastProgress = loop.steadyMillis();
  }

  /** Takes back the last bytes, which were a push. Pushes can go on while commands are lost. */
  void onlyAPush() {
    lastProgress = progressBeforeLastRead;
  }

  void stop() {
    if (timer != null) {
      timer.dispose();
    }
  }

  private void check(boolean secondLook) {
    long bytes = oldestCommandBytes.getAsLong();
    if (bytes == IDLE) {
      timer = null;
      return;
    }
    double timeouts = 1 + (double) Math.min(bytes, MAX_UNSEEN_BYTES) / UNSEEN_BYTES_PER_TIMEOUT;
    long left = (long) (timeouts * timeoutMillis) - (loop.steadyMillis() - lastProgress);
    if (left > 0) {
      // No longer than a small command may have to wait, which could be the oldest by then.
      timer = loop.after(Math.min(left, timeoutMillis), () -> check(false));
    } else if (!secondLook) {
      timer = loop.after(SECOND_LOOK_MILLIS, () -> check(true));
    } else {
      onSilence.run();
    }
  }
}
