package dev.rekindle.spring;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code rekindle.*} properties. An unknown one stops start-up.
 *
 * @param enabled Whether to auto-configure Rekindle.
 * @param cacheManager Whether Rekindle's cache manager takes the place of Boot's.
 * @param uri Redis URI, to use instead of spring.data.redis.* and connection details.
 * @param devServer Whether to start a throw-away Redis with the application, and use it instead of
 *     any other. For development only.
 * @param keyPrefix Prefix of every key, ending in ':' or '/'.
 * @param partitions Number of hash tags per cache. By default 64 where keys are sharded and none
 *     elsewhere.
 * @param commandTimeout How long Redis may stay silent before it counts as down. By default
 *     spring.data.redis.timeout, or else 1s.
 * @param connectTimeout How long a connection attempt may take. By default
 *     spring.data.redis.connect-timeout, or else 5s.
 * @param maxPendingOperations Number of unfinished operations beyond which further ones fail. By
 *     default 1000000.
 * @param codec How every cache without a codec of its own stores its values.
 * @param allowedPackages Packages whose classes may be stored, besides the application's own.
 * @param defaults Settings of every cache that has no reliable expiry.
 * @param caches Settings by cache name, which override the defaults.
 */
@ConfigurationProperties(prefix = "rekindle", ignoreUnknownFields = false)
public record RekindleProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("true") boolean cacheManager,
    @Nullable String uri,
    @DefaultValue("false") boolean devServer,
    @Nullable String keyPrefix,
    @Nullable Integer partitions,
    @Nullable Duration commandTimeout,
    @Nullable Duration connectTimeout,
    @Nullable Integer maxPendingOperations,
    @DefaultValue("state") ValueFormat codec,
    @DefaultValue List<String> allowedPackages,
    @NestedConfigurationProperty @DefaultValue CacheSettings defaults,
    @DefaultValue Map<String, CacheSettings> caches) {

  /** The choices for {@code rekindle.codec}. */
  public enum ValueFormat {
    /** A value's actual classes and all their fields. */
    STATE,
    /** Readable JSON of what Jackson shows of the declared type. */
    JSON
  }

  /** Leaves out the URI, which can hold a password. */
  @Override
  public String toString() {
    return "RekindleProperties[defaults=" + defaults + ", caches=" + caches + "]";
  }
}
