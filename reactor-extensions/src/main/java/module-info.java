import org.jspecify.annotations.NullMarked;

/** Operators for {@code Mono} and {@code Flux}, with optional Spring and Micrometer support. */
@NullMarked
@SuppressWarnings("requires-automatic") // Spring and Micrometer have no module descriptors.
module dev.rekindle.extensions {
  requires transitive dev.rekindle;
  requires org.slf4j;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires static org.junit.jupiter.api;
  requires static redis.clients.jedis; // The compiler needs it to read JedisConnectionFactory.
  requires static spring.aop;
  requires static spring.beans;
  requires static spring.boot;
  requires static spring.boot.actuator;
  requires static spring.boot.actuator.autoconfigure;
  requires static spring.boot.autoconfigure;
  requires static spring.boot.cache;
  requires static spring.boot.data.redis;
  requires static spring.boot.health;
  requires static spring.context;
  requires static spring.core;
  requires static spring.data.redis;
  requires static spring.expression;
  requires static spring.test;
  requires static spring.tx;
  requires static testcontainers;

  exports dev.rekindle.micrometer;
  exports dev.rekindle.operators;
  exports dev.rekindle.spring;
  exports dev.rekindle.spring.autoconfigure;
  exports dev.rekindle.spring.test;
  exports dev.rekindle.test;

  // Spring creates, binds and calls these by reflection.
  opens dev.rekindle.spring to
      spring.beans,
      spring.boot,
      spring.context,
      spring.core;
  opens dev.rekindle.spring.autoconfigure to
      spring.beans,
      spring.boot,
      spring.boot.actuator,
      spring.context,
      spring.core;
  opens dev.rekindle.operators.internal to
      spring.beans,
      spring.core;
  opens dev.rekindle.spring.test;
  opens dev.rekindle.spring.internal.aop to
      spring.beans,
      spring.core;
  opens dev.rekindle.spring.internal.cache to
      spring.beans,
      spring.core;
  opens dev.rekindle.spring.internal.expiry to
      spring.beans,
      spring.core;
}
