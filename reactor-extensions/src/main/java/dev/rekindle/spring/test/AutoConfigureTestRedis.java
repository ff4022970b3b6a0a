package dev.rekindle.spring.test;

import dev.rekindle.test.TestRedis;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.test.context.ContextCustomizerFactories;

/**
 * Connects a {@code @SpringBootTest}'s application to a {@link TestRedis}, whatever its own
 * settings say. That is a bean, and is {@linkplain TestRedis#reset() reset} after each test. Such
 * tests may share a context, so JUnit does not run them in parallel with each other.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ContextCustomizerFactories(TestRedisSetup.class)
@ExtendWith(TestRedisSetup.class)
@ResourceLock("dev.rekindle.spring.test.AutoConfigureTestRedis")
public @interface AutoConfigureTestRedis {}
