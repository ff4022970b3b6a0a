package dev.rekindle.shop;

import dev.rekindle.ExpiringCache;
import dev.rekindle.spring.RekindleCaches;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;

/** One instance of the shop. Its settings are in {@code shop/application.properties}. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableCaching
@EnableConfigurationProperties(ShopProperties.class)
class ShopApplication {

  @Bean
  ExpiringCache<Long, Order> unpaid(RekindleCaches caches) {
    return caches.expiring("unpaid", Long.class, Order.class).build();
  }

  @Bean
  @ConditionalOnMissingBean
  Stampede stampede(Catalog catalog, ProductTable table, Fleet fleet) {
    return new Stampede(catalog, table, fleet);
  }
}
