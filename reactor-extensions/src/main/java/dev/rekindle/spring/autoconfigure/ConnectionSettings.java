package dev.rekindle.spring.autoconfigure;

import dev.rekindle.Rekindle;
import dev.rekindle.spring.RekindleProperties;
import dev.rekindle.spring.internal.cache.Property;
import io.lettuce.core.SslOptions;
import java.time.Duration;
import java.util.Optional;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;

/** Sets up the connection from {@code rekindle.uri}, connection details or Boot's properties. */
final class ConnectionSettings {
  private final RekindleProperties own;
  private final ApplicationContext context;
  private final RedisProperties redis;

  ConnectionSettings(RekindleProperties own, ApplicationContext context) {
    this.own = own;
    this.context = context;
    this.redis = new RedisProperties(Binder.get(context.getEnvironment()));
  }

  void applyTo(Rekindle.Builder builder) {
    if (own.uri() == null) {
      applyAddress(builder);
    } else {
      try {
        builder.uri(own.uri());
      } catch (IllegalArgumentException e) {
        // Not Boot's exception for invalid values, which prints the value and so the password.
        throw new IllegalStateException("rekindle.uri is " + e.getMessage(), e);
      }
    }
    new Property<String>("rekindle.key-prefix", own.keyPrefix()).ifSet(builder::keyPrefix);
    new Property<Integer>("rekindle.partitions", own.partitions()).ifSet(builder::partitions);
    new Property<Integer>("rekindle.max-pending-operations", own.maxPendingOperations())
        .ifSet(builder::maxPendingOperations);
    new Property<Duration>("rekindle.command-timeout", own.commandTimeout())
        .or(redis.get("timeout", Duration.class))
        .ifSet(builder::commandTimeout);
    new Property<Duration>("rekindle.connect-timeout", own.connectTimeout())
        .or(redis.get("connect-timeout", Duration.class))
        .ifSet(builder::connectTimeout);
  }

  private void applyAddress(Rekindle.Builder builder) {
    RedisAddress address =
        context
            .getBeanProvider(RedisAddress.Source.class)
            .orderedStream()
            .flatMap(source -> source.find().stream())
            .findFirst()
            .orElseGet(() -> redis.address(() -> context.getBean(SslBundles.class)));
    // Boot's connection details do not carry the URL's scheme.
    if (address.ssl() == null && redis.urlAsksForTls()) {
      address = address.withSsl(SslBundle.systemDefault());
    }
    address
        .seeds(redis.get("ssl.verify-hostname", Boolean.class).orElse(true))
        .forEach(builder::uri);
    SslBundle ssl = address.ssl();
    if (ssl != null) {
      builder.sslOptions(options(ssl));
    }
  }

  private static SslOptions options(SslBundle bundle) {
    SslOptions.Builder options =
        SslOptions.builder()
            .keyManager(bundle.getManagers().getKeyManagerFactory())
            .trustManager(bundle.getManagers().getTrustManagerFactory());
    Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(options::cipherSuites);
    Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(options::protocols);
    return options.build();
  }
}
