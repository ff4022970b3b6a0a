package dev.rekindle.spring.autoconfigure;

import dev.rekindle.Rekindle;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/**
 * Declares the health indicator. Boot 3.5 and 4 have the same health API in different packages, and
 * one class cannot be compiled against both, so the indicator is a proxy of whichever is there.
 */
final class HealthRegistrar implements ImportBeanDefinitionRegistrar {
  private static final String BEAN = "rekindleHealthIndicator";
  private static final List<String> PACKAGES =
      List.of(
          "org.springframework.boot.health.contributor", "org.springframework.boot.actuate.health");

  private final Environment environment;
  private final BeanFactory beans;
  private final ClassLoader loader;

  HealthRegistrar(Environment environment, BeanFactory beans, ClassLoader loader) {
    this.environment = environment;
    this.beans = beans;
    this.loader = loader;
  }

  @Override
  public void registerBeanDefinitions(
      AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
    boolean enabled =
        environment.getProperty(
            "management.health.rekindle.enabled",
            Boolean.class,
            environment.getProperty("management.health.defaults.enabled", Boolean.class, true));
    for (String api : PACKAGES) {
      String indicator = api + ".ReactiveHealthIndicator";
      if (enabled
          && !registry.containsBeanDefinition(BEAN)
          && ClassUtils.isPresent(indicator, loader)) {
        registry.registerBeanDefinition(
            BEAN,
            definition(
                ClassUtils.resolveClassName(indicator, loader),
                ClassUtils.resolveClassName(api + ".Health", loader)));
      }
    }
  }

  private <T> RootBeanDefinition definition(Class<T> indicator, Class<?> health) {
    return new RootBeanDefinition(
        indicator,
        () -> {
          Mono<Object> check = check(beans.getBean(Rekindle.class), health);
          return indicator.cast(
              Proxy.newProxyInstance(
                  loader,
                  new Class<?>[] {indicator},
                  (proxy, method, args) -> {
                    if (method.isDefault()) {
                      return InvocationHandler.invokeDefault(proxy, method, args);
                    }
                    return switch (method.getName()) {
                      case "equals" -> proxy == args[0];
                      case "hashCode" -> System.identityHashCode(proxy);
                      case "toString" -> BEAN;
                      default -> check;
                    };
                  }));
        });
  }

  /** {@code Health.up().build()} or {@code Health.down().withException(error).build()}. */
  private static Mono<Object> check(Rekindle rekindle, Class<?> health) {
    Method up = ClassUtils.getMethod(health, "up");
    Method down = ClassUtils.getMethod(health, "down");
    Method because = ClassUtils.getMethod(up.getReturnType(), "withException", Throwable.class);
    Method build = ClassUtils.getMethod(up.getReturnType(), "build");
    return rekindle
        .ping()
        .then(Mono.fromCallable(() -> up.invoke(null)))
        .onErrorResume(error -> Mono.fromCallable(() -> because.invoke(down.invoke(null), error)))
        .flatMap(builder -> Mono.fromCallable(() -> build.invoke(builder)));
  }
}
