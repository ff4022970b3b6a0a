package dev.rekindle.internal.transport;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.push.PushMessage;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * One connection, and the only place where commands reach Lettuce. It never reconnects, so nothing
 * is replayed and tracking cannot be silently off. It breaks when its socket closes, or when its
 * {@link Watchdog} finds it silent.
 */
final class Link {
  private static final int SMALL_REPLY = 32;
  private static final int LARGE_COMMAND = 96;

  interface Callback {
    void replied(Reply reply);

    void refused(String error);

    void failed(RuntimeException failure);
  }

  final String address;
  final Pace pace;
  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final RedisReactiveCommands<byte[], byte[]> commands;
  private final Loop loop;
  private final Watchdog watchdog;
  private final ArrayDeque<Exchange> outstanding = new ArrayDeque<>();
  private final Set<Script> loadedScripts = new HashSet<>();
  private final Runnable flush = this::flush;
  private BiConsumer<RuntimeException, Boolean> onBreak = (_, _) -> {};
  private final Disposable.Composite untilBreak = Disposables.composite();
  private @Nullable RuntimeException broken;
  private boolean flushDue;
  private boolean wasIdle;

  Link(
      StatefulRedisConnection<byte[], byte[]> connection,
      String address,
      Loop loop,
      long timeoutMillis) {
    this.connection = connection;
    this.commands = connection.commands(RedisReactiveCommands.factory());
    this.address = address;
    this.loop = loop;
    this.pace = new Pace(timeoutMillis);
    this.watchdog =
        new Watchdog(loop, timeoutMillis, this::oldestCommandBytes, () -> silent(timeoutMillis));
    connection.setAutoFlushCommands(false);
    connection.addListener(
        new RedisConnectionStateListener() {
          @Override
          public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
            loop.turn(() -> lost(null));
          }
        });
  }

  /** Sets who is told that the link broke, and whether that was through silence. */
  void onBreak(BiConsumer<RuntimeException, Boolean> listener) {
    onBreak = listener;
  }

  /** Thread-safe. */
  void disposeOnBreak(Disposable task) {
    untilBreak.add(task);
  }

  void onInvalidation(Invalidations listener) {
    connection.addListener((PushMessage push) -> {
      watchdog.onlyAPush();
      if (push.getType().equals("invalidate")) {
        Object keys = push.getContent(Reply::copy).get(1);
        loop.turn(() -> {
          if (keys instanceof List<?> list) {
            list.forEach(key -> listener.changed((byte[]) key));
          } else {
            listener.reset();
          }
        });
      }
    });
  }

  void send(Command command, Callback callback) {
    if (broken != null) {
      callback.failed(Failures.again(broken));
      return;
    }
    dispatch(command, command.script != null && loadedScripts.add(command.script), callback);
    if (command.count >= LARGE_COMMAND) {
      connection.flushCommands(); // Redis can start on it while the next is built.
    }
  }

  private void dispatch(Command command, boolean withSource, Callback callback) {
    ProtocolKeyword type = command.type;
    Arguments arguments = new Arguments(command, watchdog);
    if (command.script != null) {
      long lead = loop.redisLeadMillis();
      boolean whole = withSource || lead != 0;
      type = whole ? CommandType.EVAL : type;
      arguments.add(whole ? command.script.source(lead) : command.script.digest);
    }
    wasIdle |= outstanding.isEmpty();
    Exchange exchange =
        new Exchange(
            callback, pace.sent(command.bytes(), outstanding.isEmpty(), loop.steadyMillis()));
    outstanding.add(exchange);
    commands.<Reply>dispatch(type, new Output(command.reader), arguments).subscribe(exchange);
    if (!flushDue) {
      flushDue = true;
      loop.flushLater(flush);
    }
  }

  /** Sends a command when subscribed to, from any thread. */
  Mono<Reply> call(Command command) {
    return Mono.create(sink ->
        loop.execute(() ->
            send(
                command,
                new Callback() {
                  @Override
                  public void replied(Reply reply) {
                    sink.success(reply);
                  }

                  @Override
                  public void refused(String error) {
                    sink.error(Failures.ofReply(error));
                  }

                  @Override
                  public void failed(RuntimeException failure) {
                    sink.error(failure);
                  }
                })));
  }

  /** Makes the script's next use send its source. */
  void forget(Script script) {
    loadedScripts.remove(script);
  }

  private void flush() {
    flushDue = false;
    if (broken != null) {
      return;
    }
    watchdog.watch();
    connection.flushCommands();
    if (wasIdle) {
      wasIdle = false;
      watchdog.restart(loop.steadyMillis());
    }
  }

  private long oldestCommandBytes() {
    return outstanding.isEmpty() ? Watchdog.IDLE : outstanding.element().sent.bytes();
  }

  private void silent(long timeoutMillis) {
    breakOff(
        new RedisUnavailableException(
            "Redis at " + address + " did not answer within " + timeoutMillis + " ms", null),
        true);
  }

  private void lost(@Nullable Throwable cause) {
    breakOff(
        new RedisUnavailableException("The connection to Redis at " + address + " was lost", cause),
        false);
  }

  boolean isBroken() {
    return broken != null;
  }

  void close(RuntimeException reason) {
    breakOff(reason, false);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Shutting the client down waits for its sockets.
  private void breakOff(RuntimeException reason, boolean silent) {
    if (broken != null) {
      return;
    }
    broken = reason;
    watchdog.stop();
    untilBreak.dispose();
    // Lettuce warns of a second close, and closes what is open when it shuts down.
    if (!(connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
      Loop.run(connection::closeAsync);
    }
    Loop.run(() -> onBreak.accept(reason, silent));
    while (!outstanding.isEmpty()) {
      Callback callback = outstanding.remove().callback;
      Loop.run(() -> callback.failed(Failures.again(reason)));
    }
  }

  /**
   * One command's subscription. It is never cancelled: Redis would run the command all the same.
   */
  private final class Exchange implements CoreSubscriber<Reply> {
    final Callback callback;
    final Pace.Sent sent;

    Exchange(Callback callback, Pace.Sent sent) {
      this.callback = callback;
      this.sent = sent;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Reply reply) {
      Runnable answer = answer(() -> callback.replied(reply));
      if (outstanding.size() > 1 && reply.size() < SMALL_REPLY) {
        loop.partialTurn(answer);
      } else {
        loop.turn(answer);
      }
    }

    @Override
    public void onError(Throwable error) {
      if (error instanceof RedisCommandExecutionException) {
        loop.turn(answer(() -> callback.refused(String.valueOf(error.getMessage()))));
      } else {
        loop.turn(() -> lost(error));
      }
    }

    @Override
    public void onComplete() {}

    private Runnable answer(Runnable delivery) {
      return () -> {
        if (outstanding.remove(this)) {
          long now = loop.steadyMillis();
          watchdog.restart(now);
          pace.answered(sent, now);
          delivery.run();
        }
      };
    }
  }

  /** Appends a command's ready-made bytes to the script, if any, that Lettuce encodes. */
  private static final class Arguments extends CommandArgs<byte[], byte[]>
      implements FlowMeter.Source {
    private final Command command;
    private final Watchdog watchdog;

    Arguments(Command command, Watchdog watchdog) {
      super(ByteArrayCodec.INSTANCE);
      this.command = command;
      this.watchdog = watchdog;
    }

    @Override
    public Runnable onFlow() {
      return watchdog::bytesMoved;
    }

    @Override
    public int count() {
      return super.count() + command.count;
    }

    @Override
    public void encode(ByteBuf buffer) {
      super.encode(buffer);
      command.writeTo(buffer);
    }
  }

  private static final class Output extends CommandOutput<byte[], byte[], Reply> {
    private final Function<ByteBuffer, Object> reader;

    Output(Function<ByteBuffer, Object> reader) {
      super(ByteArrayCodec.INSTANCE, new Reply());
      this.reader = reader;
    }

    @Override
    public void multi(int count) {
      output.items.ensureCapacity(count);
    }

    @Override
    public void set(@Nullable ByteBuffer bytes) {
      output.items.add(bytes == null ? null : reader.apply(bytes));
    }

    @Override
    public void set(long number) {
      output.items.add(number);
    }

    @Override
    public void set(double number) {
      output.items.add(number);
    }
  }
}
