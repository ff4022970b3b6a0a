import org.jspecify.annotations.NullMarked;

/** Caches, leases, expiry tiers and the near cache. Start at {@link dev.rekindle.Rekindle}. */
@NullMarked
// The extensions are built after this module, and Lettuce and Reactor are automatic modules.
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module dev.rekindle {
  requires transitive lettuce.core;
  requires transitive org.jspecify;
  requires transitive org.reactivestreams;
  requires transitive reactor.core;
  requires transitive tools.jackson.databind;
  requires com.github.benmanes.caffeine;
  requires io.netty.buffer;
  requires io.netty.common;
  requires io.netty.handler;
  requires io.netty.transport;
  requires java.sql;
  requires jdk.unsupported;
  requires org.apache.fory.core;
  requires org.objenesis;
  requires org.slf4j;
  requires static io.netty.transport.classes.epoll;
  requires static io.netty.transport.classes.kqueue;

  // Lettuce needs these, and an automatic module cannot say so.
  requires io.netty.resolver.dns;
  requires jdk.net;

  exports dev.rekindle;
  exports dev.rekindle.internal.keys to
      dev.rekindle.extensions;
  exports dev.rekindle.internal.support to
      dev.rekindle.extensions;
  exports dev.rekindle.internal.testclock to
      dev.rekindle.extensions;
}
