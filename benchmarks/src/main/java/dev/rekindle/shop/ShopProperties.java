package dev.rekindle.shop;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The shop's own settings.
 *
 * @param queryLatency added to each product query, as a remote database under load would
 * @param paymentWindow how long an order may stay unpaid
 */
@ConfigurationProperties("shop")
record ShopProperties(Duration queryLatency, Duration paymentWindow) {}
