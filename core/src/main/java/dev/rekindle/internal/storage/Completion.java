package dev.rekindle.internal.storage;

import dev.rekindle.internal.engine.Loop;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Receives the outcome of one key's part of a script, on the loop. */
public interface Completion {
  /** For work whose failure something else makes up for, such as a lease that will lapse. */
  Completion IGNORED =
      new Completion() {
        @Override
        public void done(Outcome outcome) {}

        @Override
        public void failed(RuntimeException failure) {}
      };

  /**
   * A script's answer for one key.
   *
   * @param code the number that the script returned, or zero if it returned an entry
   * @param now Redis's time during the script, if it returned an entry
   * @param sentAt the loop's sequence number when the script was sent
   * @param stamp the stamp or token that it was sent with, if any
   */
  record Outcome(int code, @Nullable Entry entry, long now, long sentAt, long stamp) {
    /** Done, with nothing more to tell. */
    public static final Outcome DONE = new Outcome(1, null, 0, 0, 0);

    /** Returns the entry as a reading at the script's own time, or null without one. */
    public @Nullable Reading reading() {
      return entry == null ? null : new Reading(entry, now, now, sentAt, false);
    }

    public boolean applied() {
      return code > 0;
    }
  }

  void done(Outcome outcome);

  void failed(RuntimeException failure);

  static Completion of(Consumer<Outcome> onDone, Consumer<RuntimeException> onFailure) {
    return new Completion() {
      @Override
      public void done(Outcome outcome) {
        onDone.accept(outcome);
      }

      @Override
      public void failed(RuntimeException failure) {
        onFailure.accept(failure);
      }
    };
  }

  /** Returns a publisher that starts an operation on the loop, and emits its outcome. */
  static Mono<Outcome> toMono(Loop loop, Consumer<Completion> operation) {
    return Mono.create(
        sink -> loop.execute(() -> operation.accept(of(sink::success, sink::error))));
  }
}
