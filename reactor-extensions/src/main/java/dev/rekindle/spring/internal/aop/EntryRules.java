package dev.rekindle.spring.internal.aop;

import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.spring.CacheEntry;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** A method's {@link CacheEntry}: the TTL and tags of what it stores. */
final class EntryRules {
  private static final Pattern FIXED = Pattern.compile("[+-]?(\\d+[a-zA-Z]*|P[T\\d][\\w.-]*)");
  private static final Duration SHORTEST = Duration.ofMillis(1);

  private final @Nullable Duration fixedTtl;
  private final @Nullable CacheExpression computedTtl;
  private final TagExpressions tags;

  EntryRules(@Nullable CacheEntry entry, ExpressionFactory expressions) {
    String ttl = entry == null ? "" : expressions.resolvePlaceholders(entry.ttl()).strip();
    boolean isFixed = FIXED.matcher(ttl).matches();
    this.fixedTtl = isFixed ? Duration.ofMillis(Checks.millis("ttl", parse(ttl))) : null;
    this.computedTtl = isFixed ? null : expressions.key(ttl, true);
    this.tags = new TagExpressions(entry == null ? new String[0] : entry.tags(), true, expressions);
  }

  private static Duration parse(String text) {
    Checks.argument(!text.matches("[+-]?\\d+"), "a ttl needs a unit, as in 30s or 5m");
    return DurationStyle.detectAndParse(text);
  }

  boolean hasTags() {
    return !tags.isEmpty();
  }

  boolean isEmpty() {
    return fixedTtl == null && computedTtl == null && tags.isEmpty();
  }

  EntryTerms terms(BoundOperation call, @Nullable Object result) {
    if (isEmpty()) {
      return EntryTerms.NONE;
    }
    Duration ttl = computedTtl == null ? fixedTtl : ttl(computedTtl.valueIfDefined(call, result));
    return new EntryTerms(ttl, tags.evaluate(call, result));
  }

  private static @Nullable Duration ttl(@Nullable Object value) {
    return switch (value) {
      case null -> null;
      case Duration ttl when ttl.compareTo(SHORTEST) < 0 -> SHORTEST;
      case Duration ttl -> ttl.compareTo(Checks.LONGEST) > 0 ? Checks.LONGEST : ttl;
      case String text -> ttl(parse(text));
      case Instant end -> ttl(Duration.between(Instant.now(), end));
      case OffsetDateTime end -> ttl(end.toInstant());
      case ZonedDateTime end -> ttl(end.toInstant());
      default ->
          throw new IllegalArgumentException(
              "a ttl must be a Duration, text with a unit such as 30s, or an instant, but was a "
                  + value.getClass().getName());
    };
  }
}
