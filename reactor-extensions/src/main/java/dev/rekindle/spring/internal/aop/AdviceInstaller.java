package dev.rekindle.spring.internal.aop;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;

/** Puts {@link CachingAdvice} into the advisor that {@code @EnableCaching} declares. */
public final class AdviceInstaller
    implements BeanFactoryPostProcessor, BeanPostProcessor, PriorityOrdered {
  private final BeanFactory beanFactory;
  private final List<CachingAdvice> installed = new CopyOnWriteArrayList<>();

  public AdviceInstaller(BeanFactory beanFactory) {
    this.beanFactory = beanFactory;
  }

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    AdvisorOrder.putTransactionsInsideCaching(beans);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof BeanFactoryCacheOperationSourceAdvisor advisor
        && advisor.getAdvice() instanceof CacheInterceptor interceptor) {
      CachingAdvice advice = new CachingAdvice(new SpringCaching(interceptor, beanFactory));
      advisor.setAdvice(advice);
      installed.add(advice);
    }
    return bean;
  }

  /** Starts caching, and fails on any annotation in these classes that cannot work. */
  public void start(List<Class<?>> beanClasses) {
    installed.forEach(advice -> advice.start(beanClasses));
  }

  /** Advisors are created as early as other post-processors. */
  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE;
  }
}
