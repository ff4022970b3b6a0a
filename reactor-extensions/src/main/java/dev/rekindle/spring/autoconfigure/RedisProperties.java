package dev.rekindle.spring.autoconfigure;

import dev.rekindle.spring.autoconfigure.RedisAddress.Login;
import dev.rekindle.spring.autoconfigure.RedisAddress.Node;
import dev.rekindle.spring.autoconfigure.RedisAddress.Sentinel;
import dev.rekindle.spring.autoconfigure.RedisAddress.Tls;
import dev.rekindle.spring.internal.cache.Property;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.SslVerifyMode;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;

/** Reads {@code spring.data.redis.*} as Boot does, for applications without Spring Data Redis. */
final class RedisProperties {
  private static final String PREFIX = "spring.data.redis.";

  private final Binder binder;

  RedisProperties(Binder binder) {
    this.binder = binder;
  }

  <T> Property<T> get(String name, Class<T> type) {
    return new Property<T>(PREFIX + name, binder.bind(PREFIX + name, type).orElse(null));
  }

  private @Nullable String text(String name) {
    return get(name, String.class).value();
  }

  RedisAddress address(Supplier<SslBundles> bundles) {
    Node server =
        Node.at(
            get("host", String.class).orElse("localhost"),
            get("port", Integer.class).orElse(RedisURI.DEFAULT_REDIS_PORT));
    int database = get("database", Integer.class).orElse(0);
    Login login = Login.as(text("username"), text("password"));
    URI url = url();
    if (url != null) {
      server =
          Node.at(url.getHost(), url.getPort() < 0 ? RedisURI.DEFAULT_REDIS_PORT : url.getPort());
      database = url.getPath().length() > 1 ? Integer.parseInt(url.getPath().substring(1)) : 0;
      String info = url.getUserInfo() == null ? "" : url.getUserInfo();
      int colon = info.indexOf(':');
      login = Login.as(info.substring(0, Math.max(colon, 0)), info.substring(colon + 1));
    }
    Sentinel sentinel = sentinel();
    List<Node> nodes = nodes(sentinel == null ? "cluster.nodes" : "sentinel.nodes");
    if (nodes.isEmpty()) {
      nodes = nodes("masterreplica.nodes");
    } else if (sentinel == null) {
      database = 0;
    }
    return new RedisAddress(
        nodes.isEmpty() ? List.of(server) : nodes, database, login, sentinel, tls(ssl(bundles)));
  }

  private @Nullable Sentinel sentinel() {
    String master = text("sentinel.master");
    if ((master == null) != nodes("sentinel.nodes").isEmpty()) {
      throw new IllegalStateException(
          PREFIX + "sentinel.master and " + PREFIX + "sentinel.nodes must be set together");
    }
    return master == null
        ? null
        : new Sentinel(master, Login.as(text("sentinel.username"), text("sentinel.password")));
  }

  @Nullable SslBundle ssl(Supplier<SslBundles> bundles) {
    String bundle = get("ssl.bundle", String.class).orElse("");
    if (get("ssl.enabled", Boolean.class).orElse(!bundle.isEmpty())) {
      return bundle.isEmpty() ? SslBundle.systemDefault() : bundles.get().getBundle(bundle);
    }
    return null;
  }

  /** Boot's connection details do not carry the URL's scheme, so it counts for them too. */
  @Nullable Tls tls(@Nullable SslBundle bundle) {
    return bundle != null || get("url", String.class).orElse("").startsWith("rediss://")
        ? requiredTls(bundle)
        : null;
  }

  Tls requiredTls(@Nullable SslBundle chosen) {
    SslBundle bundle = chosen == null ? SslBundle.systemDefault() : chosen;
    SslOptions.Builder options =
        SslOptions.builder()
            .keyManager(bundle.getManagers().getKeyManagerFactory())
            .trustManager(bundle.getManagers().getTrustManagerFactory());
    Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(options::cipherSuites);
    Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(options::protocols);
    boolean verifyHostname = get("ssl.verify-hostname", Boolean.class).orElse(true);
    return new Tls(options.build(), verifyHostname ? SslVerifyMode.FULL : SslVerifyMode.CA);
  }

  @SuppressWarnings("UnusedException") // The parser's message quotes the URL, password and all.
  private @Nullable URI url() {
    String text = text("url");
    if (text == null) {
      return null;
    }
    String rule =
        PREFIX
            + "url must be redis[s]://[[user]:password@]host[:port][/database], with special"
            + " characters percent-encoded";
    try {
      URI url = new URI(text);
      if (!text.matches("rediss?://.*")
          || url.getHost() == null
          || !url.getPath().matches("(/\\d{0,9})?")) {
        throw new IllegalStateException(rule);
      }
      return url;
    } catch (URISyntaxException e) {
      throw new IllegalStateException(rule);
    }
  }

  private List<Node> nodes(String name) {
    return binder.bind(PREFIX + name, Bindable.listOf(String.class)).orElseGet(List::of).stream()
        .map(node -> {
          if (!node.matches(".+:\\d{1,5}")) {
            throw new Property<>(PREFIX + name, node).invalid("a node is written host:port");
          }
          int colon = node.lastIndexOf(':');
          return Node.at(node.substring(0, colon), Integer.parseInt(node.substring(colon + 1)));
        })
        .toList();
  }
}
