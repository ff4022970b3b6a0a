package dev.rekindle.internal.writing;

import dev.rekindle.OverloadedException;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.EntryWriter;
import dev.rekindle.internal.storage.Invalidator.Reach;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Reclaimer;
import dev.rekindle.internal.storage.ReplyBudget;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.storage.Write;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.writing.PendingInvalidations.Failure;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * A cache's write path: admit, send, then tell the near cache and remember a failure, both before
 * the caller hears the outcome. Its publishers are thread-safe, and cancelling them stops nothing.
 */
public final class WritePipeline {
  private final Loop loop;
  private final Executor userThread;
  private final Admission admission;
  private final Keyspace keyspace;
  private final ReplyBudget removedValues;
  private final EntryWriter writer;
  private final Eraser eraser;
  private final Mono<Void> clearCopies;
  private final @Nullable PendingInvalidations invalidations;
  private final Counters counters;

  /** Creates the write path. A cache that holds data, not copies, has no repairs. */
  public WritePipeline(
      Router router,
      Admission admission,
      Executor userThread,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      Reclaimer reclaimer,
      @Nullable PendingInvalidations invalidations,
      Counters counters) {
    this.loop = router.loop();
    this.userThread = userThread;
    this.admission = admission;
    this.keyspace = keyspace;
    this.removedValues = new ReplyBudget(loop);
    this.writer = new EntryWriter(envelope, removedValues);
    this.eraser = new Eraser(router, keyspace, envelope, writer, reclaimer);
    this.clearCopies = eraser.everything(Reach.COPIES);
    this.invalidations = invalidations;
    this.counters = counters;
  }

  /**
   * Prepares and applies a write when subscribed to, and emits on a user thread what {@code result}
   * makes of it.
   */
  public <T> Mono<T> one(
      Supplier<Write> preparation, Function<Completion.Outcome, @Nullable T> result) {
    return Mono.create(sink -> {
      Write write = preparation.get();
      long ticket = admit(List.of(write), write.weight());
      loop.execute(new Pending(write, ticket, new Reporter<>(sink, result, write.weight())));
    });
  }

  /** Applies a write that nothing depends on, so that its failure is neither told nor repaired. */
  public Mono<Void> optional(Supplier<@Nullable Write> preparation) {
    return Mono.create(sink -> {
      Write write = preparation.get();
      if (write == null || !admission.tryEnterInBackground()) {
        sink.success();
        return;
      }
      Mono<Void> work =
          Completion.toMono(loop, done -> writer.write(write, done))
              .doOnNext(_ -> keyspace.written(write.key()))
              .onErrorComplete()
              .then();
      detach(work.doOnTerminate(() -> admission.leave(1)), sink);
    });
  }

  public Mono<Void> all(Supplier<List<Write>> preparation) {
    return Mono.create(sink -> {
      List<Write> writes = preparation.get();
      long weight = writes.stream().mapToLong(Write::weight).sum();
      long ticket = admit(writes, weight);
      detach(
          Countdown.all(loop, writes, (write, done) -> new Pending(write, ticket, done).run())
              .doOnTerminate(() -> admission.leave(weight)),
          sink);
    });
  }

  /** Returns the ticket that orders these writes among those of their keys. */
  private long admit(List<Write> writes, long weight) {
    long ticket = invalidations == null ? 0 : invalidations.nextTicket();

    try {
      admission.enter(weight);

    } catch (OverloadedException e) {
      writes.forEach(write -> remember(write.key(), new Failure(ticket, e)));
      throw e;
    }
    return ticket;
  }

  private void remember(Key key, Failure failure) {
    if (invalidations != null) {
      invalidations.rememberKey(key, eraser.copy(key), clearCopies, failure);
    }
  }

  public Mono<Void> clear() {
    return sweeping(
        eraser.everything(Reach.ALL),
        (memory, failure) -> memory.rememberEverything(clearCopies, failure));
  }

  public Mono<Void> invalidateTag(String name, byte[] tag) {

    return sweeping(
        eraser.tag(tag, Reach.ALL),
        (memory, failure) ->
            memory.rememberTag(name, eraser.tag(tag, Reach.COPIES), clearCopies, failure));
  }

  private Mono<Void> sweeping(
      Mono<Void> work, BiConsumer<PendingInvalidations, RuntimeException> remember) {
    Mono<Void> remembered =
        admission
            .guard(work)
            .doOnError(
                RekindleException.class,
                failure -> {
                  if (invalidations != null) {
                    remember.accept(invalidations, failure);
                  }
                });
    return Mono.create(sink -> detach(remembered, sink));
  }

  private void detach(Mono<Void> work, MonoSink<Void> sink) {
    work.subscribe(
        null,
        failure -> userThread.execute(() -> sink.error(failure)),
        () -> userThread.execute(sink::success));
  }

  private final class Pending implements Runnable, Completion {
    private final Write write;
    private final long ticket;
    private final Completion caller;

    Pending(Write write, long ticket, Completion caller) {
      this.write = write;
      this.ticket = ticket;
      this.caller = caller;
    }

    @Override
    public void run() {
      if (invalidations != null && invalidations.isSuspect(write.key())) {
        invalidations.supersede(write.key(), ticket);
        if (!write.isUnconditional()) {
          deleteFirst(invalidations);
        }
      }
      writer.write(write, this);
    }

    /** It must not act on a value that a failed write should have replaced. */
    private void deleteFirst(PendingInvalidations pending) {
      Key key = write.key();
      writer.write(
          Write.deleteCopy(key),
          Completion.of(
              _ -> pending.settle(key, ticket),
              failure -> remember(key, new Failure(ticket, failure))));
    }

    private void applied(PendingInvalidations pending) {
      Failure later = write.deletes() ? null : pending.unlistedAfter(ticket);
      if (later != null) {
        remember(write.key(), later);
      } else if (write.isUnconditional()) {
        pending.settle(write.key(), ticket);
      }
    }

    @Override
    public void done(Outcome outcome) {
      if (invalidations != null) {
        applied(invalidations);
      }
      keyspace.written(write.key());
      if (write.deletes() && !write.heldBackBy(outcome)) {
        counters.invalidations.increment();
      } else if (write.storesValue() && outcome.applied()) {
        counters.puts.increment();
      }
      caller.done(outcome);
    }

    @Override
    public void failed(RuntimeException failure) {
      remember(write.key(), new Failure(ticket, failure));
      keyspace.written(write.key());
      caller.failed(failure);
    }
  }

  /** A write keeps its place in the admission limit until its subscriber is told. */
  private final class Reporter<T> implements Completion {
    private final MonoSink<T> sink;
    private final Function<Outcome, @Nullable T> result;
    private final int weight;

    Reporter(MonoSink<T> sink, Function<Outcome, @Nullable T> result, int weight) {
      this.sink = sink;
      this.result = result;
      this.weight = weight;
    }

    @Override
    public void done(Outcome outcome) {
      int bytes = outcome.entry() == null ? 0 : outcome.entry().payload().length;
      removedValues.hold(bytes);
      userThread.execute(() -> {
        admission.leave(weight);
        T value;
        try {
          value = result.apply(outcome);
        } catch (RuntimeException e) {
          sink.error(e);
          return;
        } finally {
          removedValues.release(bytes);
        }
        sink.success(value);
      });
    }

    @Override
    public void failed(RuntimeException failure) {
      userThread.execute(() -> {
        admission.leave(weight);
        sink.error(failure);
      });
    }
  }
}
