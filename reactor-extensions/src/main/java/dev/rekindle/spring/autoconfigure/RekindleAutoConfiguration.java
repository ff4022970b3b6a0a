package dev.rekindle.spring.autoconfigure;

import dev.rekindle.Codec;
import dev.rekindle.Rekindle;
import dev.rekindle.micrometer.ObservedLoads;
import dev.rekindle.micrometer.RekindleMetrics;
import dev.rekindle.operators.internal.TransactionListener;
import dev.rekindle.spring.RekindleCustomizer;
import dev.rekindle.spring.RekindleProperties;
import dev.rekindle.spring.TransactionalLoads;
import dev.rekindle.spring.internal.aop.AdviceInstaller;
import dev.rekindle.spring.internal.cache.ConfiguredCaches;
import dev.rekindle.spring.internal.cache.RedisCacheBeans;
import dev.rekindle.spring.internal.cache.RedisCacheProperties;
import dev.rekindle.spring.internal.cache.RekindleCacheManager;
import dev.rekindle.spring.internal.expiry.ExpiryHandlers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import java.util.Optional;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import reactor.core.publisher.Mono;

/** Sets up {@link Rekindle}, its cache manager, expiry handlers, meters and health indicator. */
// By name, because Boot's cache module is optional.
@AutoConfiguration(
    beforeName = "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration")
@ConditionalOnBooleanProperty(name = "rekindle.enabled", matchIfMissing = true)
@EnableConfigurationProperties(RekindleProperties.class)
public final class RekindleAutoConfiguration {
  RekindleAutoConfiguration() {}

  /** Lazy, so that under another cache manager it connects only if the application uses it. */
  @Bean
  @Lazy
  @ConditionalOnMissingBean
  Rekindle rekindle(
      RekindleProperties properties,
      ApplicationContext context,
      ObjectProvider<RekindleCustomizer> customizers) {
    Rekindle.Builder builder = Rekindle.builder().loadInterceptor(new TransactionalLoads());
    new ConnectionSettings(properties, context).applyTo(builder);
    if (properties.codec() == RekindleProperties.ValueFormat.JSON) {
      // Spring's Cache interface has no declared type, and JSON would turn its values into maps.
      builder.defaultCodec(type -> type == Object.class ? Codec.of(type) : Codec.json(type));
    }
    properties.allowedPackages().forEach(builder::allowPackages);
    if (AutoConfigurationPackages.has(context.getAutowireCapableBeanFactory())) {
      AutoConfigurationPackages.get(context.getAutowireCapableBeanFactory()).stream()
          .filter(name -> !name.isEmpty())
          .forEach(builder::allowPackages);
    }
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return builder.connect();
  }

  @Bean
  @Lazy
  ConfiguredCaches rekindleCaches(
      Rekindle rekindle, RekindleProperties properties, RedisCacheProperties spring) {
    return new ConfiguredCaches(rekindle, properties, spring);
  }

  @Bean
  @Lazy
  @ConditionalOnMissingBean
  RedisCacheProperties rekindleRedisCacheProperties(Environment environment) {
    return new RedisCacheProperties(Binder.get(environment));
  }

  @Bean
  @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheManager")
  @Conditional(ServesAnnotations.class)
  RekindleCacheManager cacheManager(
      Rekindle rekindle, ConfiguredCaches caches, ListableBeanFactory beanFactory) {
    return new RekindleCacheManager(rekindle, caches, beanFactory);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static AdviceInstaller rekindleAdviceInstaller(BeanFactory beanFactory) {
    return new AdviceInstaller(beanFactory);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ClientUse rekindleClientUse(ObjectProvider<Rekindle> rekindle) {
    return new ClientUse(rekindle);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ShutdownOrder rekindleShutdownOrder(ConfigurableListableBeanFactory beanFactory) {
    return new ShutdownOrder(beanFactory);
  }

  @Bean
  ExpiryHandlers rekindleExpiryHandlers(ConfigurableListableBeanFactory beanFactory) {
    return new ExpiryHandlers(beanFactory);
  }

  @Bean
  Startup rekindleStartup(ConfigurableListableBeanFactory beanFactory) {
    return new Startup(beanFactory);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConfigurableTransactionManager.class)
  static class TransactionManagers {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TransactionListener rekindleTransactionListener() {
      return new TransactionListener();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class Meters {
    @Bean
    @ConditionalOnMissingBean(RekindleMetrics.class)
    MeterBinder rekindleMetrics(ClientUse client) {
      return registry -> client.whenCreated(it -> new RekindleMetrics(it).bindTo(registry));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ObservationRegistry.class)
  static class Observations {
    @Bean
    RekindleCustomizer rekindleObservedLoads(ObjectProvider<ObservationRegistry> registry) {
      return builder -> registry.ifUnique(it -> builder.loadInterceptor(new ObservedLoads(it)));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(DataRedisConnectionDetails.class)
  static class DataRedis {
    @Bean
    RedisAddress.Source rekindleAddressFromDetails(
        ObjectProvider<DataRedisConnectionDetails> details) {
      return properties ->
          Optional.ofNullable(details.getIfAvailable())
              .map(it -> DataRedisDetails.address(it, properties));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(RedisConnectionFactory.class)
  static class ConnectionFactories {
    @Bean
    @Order(0)
    RedisAddress.Source rekindleAddressFromFactory(ApplicationContext context) {
      return properties -> DataRedisFactories.address(context, properties);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({RedisCacheConfiguration.class, RedisCacheManagerBuilderCustomizer.class})
  @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheManager")
  @Conditional(ServesAnnotations.class)
  static class CacheConfigurations {
    @Bean
    @Lazy
    RedisCacheProperties rekindleRedisCacheBeans(
        Environment environment,
        ObjectProvider<RedisCacheConfiguration> defaults,
        ObjectProvider<RedisCacheManagerBuilderCustomizer> customizers) {
      return new RedisCacheBeans(
          Binder.get(environment), defaults.getIfUnique(), customizers.orderedStream().toList());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class Actuator {
    @Bean
    @ConditionalOnAvailableEndpoint
    RekindleEndpoint rekindleEndpoint(ClientUse client, Optional<RekindleCacheManager> manager) {
      return new RekindleEndpoint(
          client::caches, name -> manager.flatMap(it -> it.undeclared(name)));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ReactiveHealthIndicator.class)
  static class HealthCheck {
    @Bean
    @ConditionalOnEnabledHealthIndicator("rekindle")
    @ConditionalOnMissingBean(name = "rekindleHealthIndicator")
    ReactiveHealthIndicator rekindleHealthIndicator(ClientUse client) {
      return () ->
          client
              .now()
              .flatMap(rekindle -> rekindle.ping().thenReturn(Health.up().build()))
              .defaultIfEmpty(Health.unknown().withDetail("reason", "not in use").build())
              .onErrorResume(error -> Mono.just(Health.down(error).build()));
    }
  }

  /** Any {@code spring.cache.type} but Redis asks for one of Boot's own cache managers. */
  static class ServesAnnotations implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      Environment environment = context.getEnvironment();
      String type = environment.getProperty("spring.cache.type", "").strip();
      return (type.isEmpty() || type.equalsIgnoreCase("redis"))
          && environment.getProperty("rekindle.cache-manager", Boolean.class, true);
    }
  }
}
