package dev.rekindle.spring.autoconfigure;

import dev.rekindle.ReactiveCache;
import dev.rekindle.spring.internal.aop.AdviceInstaller;
import dev.rekindle.spring.internal.cache.ConfiguredCaches;
import dev.rekindle.spring.internal.cache.RekindleCacheManager;
import dev.rekindle.spring.internal.expiry.ExpiryHandlers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Once the beans exist, reads their annotations, so that a mistake stops start-up. */
final class Startup implements SmartInitializingSingleton {
  private static final Logger LOG = LoggerFactory.getLogger(Startup.class);
  private static final String SPRINGS_REDIS_MANAGER =
      "org.springframework.data.redis.cache.RedisCacheManager";

  private final ConfigurableListableBeanFactory beans;

  Startup(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    // Creates them even under lazy initialisation.
    beans.getBeansOfType(ReactiveCache.class);
    Map<String, Class<?>> classes = beanClasses();
    beans.getBean(AdviceInstaller.class).start(List.copyOf(classes.values()));
    classes.forEach(beans.getBean(ExpiryHandlers.class)::register);
    // Under another cache manager, settings for annotated methods are rightly unused.
    beans
        .getBeanProvider(RekindleCacheManager.class)
        .ifAvailable(manager -> {
          manager.buildAll();
          beans.getBean(ConfiguredCaches.class).requireAllUsed();
        });
    classes.forEach((name, type) -> {
      if (type.getName().equals(SPRINGS_REDIS_MANAGER)) {
        LOG.info(
            "The bean \"{}\" is a RedisCacheManager, so its caches do not run on Rekindle. Without"
                + " it they do, with the settings of any RedisCacheConfiguration bean.",
            name);
      }
    });
  }

  private Map<String, Class<?>> beanClasses() {
    Map<String, Class<?>> classes = new LinkedHashMap<>();
    for (String name : beans.getBeanNamesForType(Object.class)) {
      Class<?> type = AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null && !ScopedProxyUtils.isScopedTarget(name)) {
        classes.put(name, ClassUtils.getUserClass(type));
      }
    }
    return classes;
  }
}
