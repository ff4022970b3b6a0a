package dev.rekindle.internal.transport;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Turns a node's URI into the address to dial, after the user's mapping.
 *
 * <p>A managed Cluster announces its nodes by IP address, but their certificate names the host that
 * the user gave. Lettuce verifies the host name of the address that it dials, so such a node is
 * dialled by an address that has the node's IP and a seed's name. Thread-safe.
 */
final class Addresses extends SocketAddressResolver {
  private final SocketAddressResolver mapping;
  private final List<String> seedNames;
  private final Map<RedisURI, String> dialledAs =
      Collections.synchronizedMap(new IdentityHashMap<>());

  Addresses(SocketAddressResolver mapping, List<RedisURI> seeds) {
    this.mapping = mapping;
    this.seedNames =
        seeds.stream().map(RedisURI::getHost).filter(Addresses::isName).distinct().toList();
  }

  private static boolean isName(@Nullable String host) {
    return host != null && NetUtil.createByteArrayFromIpAddressString(host) == null;
  }

  /**
   * Dials under each name that the node's certificate may have, its own last, until one fits.
   *
   * @param uri an object of this dial's own, which {@code dial} passes to Lettuce
   */
  <T> Mono<T> underEachName(RedisURI uri, Supplier<Mono<T>> dial) {
    Mono<T> attempts = dial.get();
    if (uri.isSsl() && uri.getVerifyMode() == SslVerifyMode.FULL && !isName(uri.getHost())) {
      for (String name : seedNames.reversed()) {
        Mono<T> next = attempts;
        attempts =
            Mono.using(
                    () -> {
                      dialledAs.put(uri, name);
                      return uri;
                    },
                    _ -> dial.get(),
                    dialledAs::remove)
                .onErrorResume(Failures::isCertificateRefusal, _ -> next);
      }
    }
    return attempts;
  }

  @Override
  public SocketAddress resolve(RedisURI uri) {
    SocketAddress mapped = mapping.resolve(uri);
    String name = dialledAs.get(uri);
    if (name == null
        || !(mapped instanceof InetSocketAddress node)
        || isName(node.getHostString())) {
      return mapped;
    }
    try {
      byte[] ip = NetUtil.createByteArrayFromIpAddressString(node.getHostString());
      return new InetSocketAddress(InetAddress.getByAddress(name, ip), node.getPort());
    } catch (UnknownHostException e) {
      throw new IllegalStateException("not an IP address: " + node.getHostString(), e);
    }
  }
}
