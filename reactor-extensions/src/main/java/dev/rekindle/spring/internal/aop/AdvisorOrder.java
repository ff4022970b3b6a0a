package dev.rekindle.spring.internal.aop;

import java.util.ArrayList;
import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.cache.config.CacheManagementConfigUtils;
import org.springframework.transaction.config.TransactionManagementConfigUtils;

/**
 * Settles the tie between caching and {@code @Transactional}, which have the same order by default.
 * Inside a method's own transaction, no load would be stored and every hit would open one.
 *
 * <p>Changing either order would also change its place among other advice, and a hit could then
 * skip an authorisation check. Spring breaks ties by the order of registration, so that is changed.
 */
final class AdvisorOrder {
  private static final String CACHING = CacheManagementConfigUtils.CACHE_ADVISOR_BEAN_NAME;

  /** A constant, so it does not need spring-tx at run time. */
  private static final String TRANSACTIONS =
      TransactionManagementConfigUtils.TRANSACTION_ADVISOR_BEAN_NAME;

  private AdvisorOrder() {}

  /** Moves the transaction advisor to just after the cache's. All others keep their order. */
  static void putTransactionsInsideCaching(ConfigurableListableBeanFactory beans) {
    List<String> advisors = List.of(beans.getBeanNamesForType(Advisor.class, true, false));
    int transactions = advisors.indexOf(TRANSACTIONS);
    int caching = advisors.indexOf(CACHING);
    if (transactions < 0
        || caching < transactions
        || !(beans instanceof BeanDefinitionRegistry registry)) {
      return;
    }
    List<String> later = new ArrayList<>(advisors.subList(caching + 1, advisors.size()));
    later.addFirst(TRANSACTIONS);
    later.removeIf(name -> !registry.containsBeanDefinition(name));
    for (String name : later) {
      BeanDefinition definition = registry.getBeanDefinition(name);
      registry.removeBeanDefinition(name);
      registry.registerBeanDefinition(name, definition);
    }
  }
}
