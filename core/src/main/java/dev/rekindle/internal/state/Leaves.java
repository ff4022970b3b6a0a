package dev.rekindle.internal.state;

import static java.util.stream.Collectors.toUnmodifiableMap;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Base64;
import java.util.Currency;
import java.util.Date;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Enums, and the JDK's values that have a text. The texts are a stored format. */
final class Leaves {
  @SuppressWarnings("JavaUtilDate") // Applications' values have them.
  private static final Map<Class<?>, Form.Leaf> LEAVES =
      Stream.of(
              leaf(String.class, text -> text),
              leaf(Boolean.class, text -> Map.of("true", true, "false", false).get(text)),
              leaf(Character.class, text -> text.charAt(0)),
              leaf(Byte.class, Byte::valueOf),
              leaf(Short.class, Short::valueOf),
              leaf(Integer.class, Integer::valueOf),
              leaf(Long.class, Long::valueOf),
              leaf(Float.class, Float::valueOf),
              leaf(Double.class, Double::valueOf),
              leaf(BigInteger.class, BigInteger::new),
              leaf(BigDecimal.class, BigDecimal::new),
              leaf(UUID.class, UUID::fromString),
              leaf(URI.class, URI::create),
              leaf(Path.class, Path::of),
              leaf(Currency.class, Currency::getInstance),
              leaf(Charset.class, Charset::forName),
              leaf(Locale.class, true, Leaves::print, Leaves::locale),
              leaf(Instant.class, Instant::parse),
              leaf(Duration.class, Duration::parse),
              leaf(Period.class, Period::parse),
              leaf(LocalDate.class, LocalDate::parse),
              leaf(LocalTime.class, LocalTime::parse),
              leaf(LocalDateTime.class, LocalDateTime::parse),
              leaf(OffsetTime.class, OffsetTime::parse),
              leaf(OffsetDateTime.class, OffsetDateTime::parse),
              leaf(ZonedDateTime.class, ZonedDateTime::parse),
              leaf(ZoneId.class, ZoneId::of),
              leaf(ZoneOffset.class, ZoneOffset::of),
              leaf(MonthDay.class, MonthDay::parse),
              leaf(Year.class, text -> Year.of(Integer.parseInt(text))),
              leaf(
                  YearMonth.class,
                  true,
                  month -> (month.getYear() > 9999 ? "+" : "") + month,
                  YearMonth::parse),
              leaf(
                  Date.class,
                  false,
                  date -> date.toInstant().toString(),
                  text -> Date.from(Instant.parse(text))),
              leaf(
                  byte[].class,
                  false,
                  Base64.getEncoder()::encodeToString,
                  Base64.getDecoder()::decode))
          .collect(toUnmodifiableMap(Form.Leaf::type, leaf -> leaf));

  private Leaves() {}

  @SuppressWarnings({"unchecked", "rawtypes"}) // The type is an enum.
  static @Nullable Form of(Class<?> type) {
    if (type.isEnum()) {
      return new Form.Leaf(
          type, true, value -> ((Enum<?>) value).name(), name -> Enum.valueOf((Class) type, name));
    }
    Class<?> parent = type.getSuperclass();
    if (parent != null && parent.isEnum()) {
      return Forms.of(parent);
    }
    return Stream.of(Charset.class, Path.class, ZoneOffset.class, ZoneId.class)
        .filter(kind -> kind.isAssignableFrom(type))
        .findFirst()
        .map(LEAVES::get)
        .orElse(LEAVES.get(type));
  }

  private static <T> Form.Leaf leaf(Class<T> type, Function<String, T> parse) {
    return leaf(type, true, Object::toString, parse);
  }

  private static <T> Form.Leaf leaf(
      Class<T> type, boolean immutable, Function<T, String> print, Function<String, T> parse) {
    return new Form.Leaf(type, immutable, value -> print.apply(type.cast(value)), parse::apply);
  }

  /** A language tag drops what is ill-formed, such as the language "en_US". */
  private static String print(Locale locale) {
    String tag = locale.toLanguageTag();
    return Locale.forLanguageTag(tag).equals(locale)
        ? tag
        : String.join("/", locale.getLanguage(), locale.getCountry(), locale.getVariant());
  }

  private static Locale locale(String text) {
    String[] parts = text.split("/", 3);
    return parts.length == 3
        ? Locale.of(parts[0], parts[1], parts[2])
        : Locale.forLanguageTag(text);
  }
}
