package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.internal.engine.LendingEventLoop;
import dev.rekindle.internal.engine.Loop;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.Transports;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.NonBlocking;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Lettuce's resources, Rekindle's own or shared, narrowed so that every connection gets one event
 * loop.
 */
final class Threads {
  final ClientResources pinned;
  final Loop loop;
  final Addresses addresses;

  /**
   * For the set-up and shut-down steps that take locks, read files or join threads. They are few,
   * so each gets a thread: handing one to a pool would take that pool's lock on the I/O thread.
   */
  final Scheduler blocking =
      Schedulers.fromExecutor(step -> {
        Thread thread = new Thread(step, "rekindle-connect");
        thread.setDaemon(true);
        thread.start();
      });

  private final ClientResources base;
  private final boolean owned;
  private final EventLoopGroup group;

  Threads(ConnectionSpec spec, Dials dials) {
    ClientResources shared = spec.resources;
    owned = shared == null;
    base =
        shared != null
            ? shared
            : ClientResources.builder()
                .threadFactoryProvider(Threads::factory)
                .ioThreadPoolSize(2)
                .computationThreadPoolSize(2)
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .build();
    IoHandlerFactory handlers = owned ? movableHandlers() : null;
    group =
        handlers != null
            ? new LendingEventLoop(handlers, ioThreads(), spec.clock)
            : base.eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
    EventLoop thread = group.next();
    loop = new Loop(thread, spec.clock);
    addresses =
        new Addresses(requireNonNullElse(spec.mapping, base.socketAddressResolver()), spec.seeds);
    pinned =
        ClientResources.builder()
            .eventLoopGroupProvider(new OneLoop(thread))
            .eventExecutorGroup(base.eventExecutorGroup())
            .timer(base.timer())
            .eventBus(base.eventBus())
            .commandLatencyRecorder(CommandLatencyRecorder.disabled())
            .addressResolverGroup(base.addressResolverGroup())
            .socketAddressResolver(addresses)
            .nettyCustomizer(new Watched(base.nettyCustomizer(), dials))
            .build();
  }

  /** Returns the handlers of Lettuce's transport, or null if they are tied to one thread. */
  private static @Nullable IoHandlerFactory movableHandlers() {
    Class<?> channel = Transports.socketChannelClass();
    Threads.class.getModule().addReads(channel.getModule()); // It may be on the class path.
    return switch (channel.getSimpleName()) {
      case "NioSocketChannel" -> NioIoHandler.newFactory();
      case "EpollSocketChannel" -> EpollIoHandler.newFactory();
      case "KQueueSocketChannel" -> KQueueIoHandler.newFactory();
      default -> null;
    };
  }

  private static ThreadFactory factory(String pool) {
    return pool.endsWith("EventLoop")
        ? ioThreads()
        : new DefaultThreadFactory(pool.replace("lettuce", "rekindle"), true);
  }

  private static ThreadFactory ioThreads() {
    ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
    return new DefaultThreadFactory("rekindle-io", true) {
      @Override
      protected Thread newThread(Runnable task, String name) {
        Thread thread = new IoThread(task, name);
        thread.setContextClassLoader(classLoader); // It runs user code while it is lent.
        return thread;
      }
    };
  }

  Mono<Void> shutDown() {
    return done(() -> pinned.shutdown(0, 2, TimeUnit.SECONDS))
        .then(done(this::releaseGroup))
        .then(
            owned
                ? done(() -> base.shutdown(0, 2, TimeUnit.SECONDS)).subscribeOn(blocking)
                : Mono.empty())
        .doOnTerminate(loop::stopping);
  }

  private Future<?> releaseGroup() {
    return group instanceof LendingEventLoop
        ? group.shutdownGracefully(0, 2, TimeUnit.SECONDS)
        : base.eventLoopGroupProvider().release(group, 0, 2, TimeUnit.SECONDS);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The listener takes the outcome.
  private static Mono<Void> done(Supplier<Future<?>> step) {
    return Mono.create(sink -> step.get().addListener(outcome -> sink.success()));
  }

  private static final class IoThread extends FastThreadLocalThread implements NonBlocking {
    IoThread(Runnable task, String name) {
      super(task, name);
    }
  }

  private record Watched(NettyCustomizer users, Dials dials) implements NettyCustomizer {
    @Override
    public void afterBootstrapInitialized(Bootstrap bootstrap) {
      users.afterBootstrapInitialized(bootstrap);
    }

    @Override
    public void afterChannelInitialized(Channel channel) {
      users.afterChannelInitialized(channel);
      FlowMeter.awaitSource(channel);
      dials.opened(channel);
    }
  }

  private record OneLoop(EventLoop thread) implements EventLoopGroupProvider {
    @Override
    @SuppressWarnings("unchecked") // Lettuce uses the result only as an EventLoopGroup.
    public <T extends EventLoopGroup> T allocate(Class<T> type) {
      return (T) thread;
    }

    @Override
    public int threadPoolSize() {
      return 1;
    }

    @Override
    public Future<Boolean> release(
        EventExecutorGroup group, long quiet, long timeout, TimeUnit unit) {
      return shutdown(quiet, timeout, unit);
    }

    @Override
    public Future<Boolean> shutdown(long quiet, long timeout, TimeUnit unit) {
      return ImmediateEventExecutor.INSTANCE.newSucceededFuture(true);
    }
  }
}
