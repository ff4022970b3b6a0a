package dev.rekindle.spring.autoconfigure;

import dev.rekindle.Rekindle;
import dev.rekindle.spring.RekindleProperties;
import dev.rekindle.spring.internal.cache.Property;
import dev.rekindle.spring.internal.cache.RedisCacheProperties;
import java.time.Duration;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;

/**
 * Sets up the connection from {@code rekindle.uri}, Spring Data Redis's beans or Boot's properties.
 */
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
      address().applyTo(builder);
    } else {
      try {
        builder.uri(own.uri());
      } catch (IllegalArgumentException e) {
        // Not Boot's exception for invalid values, which prints the value and so the password.
        throw new IllegalStateException("rekindle.uri is " + e.getMessage(), e);
      }
    }
    new Property<String>("rekindle.key-prefix", own.keyPrefix()).ifSet(builder::keyPrefix);
    Property<String> namespace = context.getBean(RedisCacheProperties.class).keyPrefix();
    if (!namespace.orElse("").equals(own.keyPrefix())) {
      namespace.ifSet(builder::namespace);
    }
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

  private RedisAddress address() {
    return context
        .getBeanProvider(RedisAddress.Source.class)
        .orderedStream()
        .flatMap(source -> source.find(redis).stream())
        .findFirst()
        .orElseGet(() -> redis.address(() -> context.getBean(SslBundles.class)));
  }
}
