package dev.rekindle.internal.transport;

import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;

/**
 * Reports that a connection's bytes are moving: some have arrived, or the peer has made room for
 * more of a large command. Bytes that the socket takes at once prove nothing, as it takes them from
 * a dead peer too. It sits between Lettuce's encoder and TLS.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each write's promise takes its outcome.
final class FlowMeter extends ChannelDuplexHandler {
  private static final int SLICE_BYTES = 256 << 10;

  /** Implemented by a command's arguments, to say who hears of the flow on their connection. */
  interface Source {
    Runnable onFlow();
  }

  private final Runnable onFlow;
  private final ChannelFutureListener sliceWritten;
  private boolean flushing;

  private FlowMeter(Runnable onFlow) {
    this.onFlow = onFlow;
    this.sliceWritten =
        write -> {
          if (write.isSuccess() && !flushing) {
            onFlow.run();
          }
        };
  }

  /**
   * Meters a channel from its first command with a {@link Source}. That is the only thing which a
   * channel and its Lettuce connection both see.
   */
  static void awaitSource(Channel channel) {
    ChannelPipeline pipeline = channel.pipeline();
    pipeline.addLast(
        new ChannelOutboundHandlerAdapter() {
          @Override
          public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            if (message instanceof RedisCommand<?, ?, ?> command
                && command.getArgs() instanceof Source source) {
              String encoder = pipeline.context(CommandEncoder.class).name();
              pipeline.addBefore(encoder, null, new FlowMeter(source.onFlow())).remove(this);
            }
            context.write(message, promise);
          }
        });
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    onFlow.run();
    context.fireChannelRead(message);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    while (message instanceof ByteBuf bytes && bytes.readableBytes() > SLICE_BYTES) {
      context.write(bytes.readRetainedSlice(SLICE_BYTES)).addListener(sliceWritten);
    }
    context.write(message, promise);
  }

  @Override
  public void flush(ChannelHandlerContext context) {
    boolean nested = flushing;
    flushing = true;
    try {
      context.flush();
    } finally {
      flushing = nested;
    }
  }
}
