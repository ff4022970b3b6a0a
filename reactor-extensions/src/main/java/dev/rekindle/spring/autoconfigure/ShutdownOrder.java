package dev.rekindle.spring.autoconfigure;

import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;

/**
 * Makes each bean with cache annotations depend on the cache manager. Spring then destroys it, and
 * the beans that use it, before it closes Rekindle, so that their {@code @PreDestroy} methods can
 * still evict.
 */
final class ShutdownOrder implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;

  ShutdownOrder(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Has no order, and so runs after the proxies are made. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof Advised proxy
        && Stream.of(proxy.getAdvisors())
            .anyMatch(BeanFactoryCacheOperationSourceAdvisor.class::isInstance)) {
      beans.registerDependentBean("cacheManager", beanName);
    }
    return bean;
  }
}
