package dev.rekindle.internal.keys;

import java.io.File;
import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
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
import java.time.ZonedDateTime;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/** A class whose instances are written as a plain text, without the class's name. */
@SuppressWarnings("JavaUtilDate") // Applications have such keys.
record Scalar<T>(Class<T> type, Function<T, String> printer, Function<String, T> parser) {
  /** A class takes the first that it is an instance of. */
  private static final List<Scalar<?>> KNOWN =
      List.of(
          printed(String.class, text -> text),
          printed(Long.class, Long::valueOf),
          printed(Integer.class, Integer::valueOf),
          printed(Short.class, Short::valueOf),
          printed(Byte.class, Byte::valueOf),
          printed(BigInteger.class, BigInteger::new),
          printed(BigDecimal.class, BigDecimal::new),
          // Double.toString has changed between Java versions; Jackson's writer is fixed.
          new Scalar<>(Double.class, d -> NumberOutput.toString(d, true), Double::valueOf),
          new Scalar<>(Float.class, f -> NumberOutput.toString(f, true), Float::valueOf),
          printed(Boolean.class, Boolean::valueOf),
          printed(Character.class, text -> text.charAt(0)),
          printed(UUID.class, UUID::fromString),
          printed(Instant.class, Instant::parse),
          printed(LocalDate.class, LocalDate::parse),
          printed(LocalTime.class, LocalTime::parse),
          printed(LocalDateTime.class, LocalDateTime::parse),
          printed(OffsetTime.class, OffsetTime::parse),
          printed(OffsetDateTime.class, OffsetDateTime::parse),
          printed(ZonedDateTime.class, ZonedDateTime::parse),
          printed(Year.class, text -> Year.of(Integer.parseInt(text))),
          printed(YearMonth.class, YearMonth::parse),
          printed(MonthDay.class, MonthDay::parse),
          printed(Duration.class, Duration::parse),
          printed(Period.class, Period::parse),
          printed(ZoneId.class, ZoneId::of),
          // The toString of these two depends on the JVM's time zone.
          new Scalar<>(Timestamp.class, time -> time.toInstant().toString(), Scalar::timestamp),
          new Scalar<>(Date.class, date -> Long.toString(date.getTime()), Scalar::date),
          printed(Locale.class, Scalar::locale),
          printed(Currency.class, Currency::getInstance),
          printed(Charset.class, Charset::forName),
          printed(URI.class, URI::create),
          printed(URL.class, Scalar::url),
          printed(File.class, File::new),
          printed(Path.class, Path::of),
          new Scalar<>(InetAddress.class, InetAddress::getHostAddress, InetAddress::ofLiteral),
          new Scalar<>(Class.class, Class::getName, Scalar::namedClass));

  private static final ClassValue<Optional<Scalar<?>>> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected Optional<Scalar<?>> computeValue(Class<?> type) {
          // MongoDB's ids are passed around as their hexadecimal text.
          if (type.getName().equals("org.bson.types.ObjectId")) {
            return Optional.of(constructed(type));
          }
          Class<?> boxed = MethodType.methodType(type).wrap().returnType();
          return KNOWN.stream().filter(known -> known.type.isAssignableFrom(boxed)).findFirst();
        }
      };

  static @Nullable Scalar<?> of(Class<?> type) {
    return BY_CLASS.get(type).orElse(null);
  }

  /** Returns the text of an object that is known to be a scalar. */
  static String text(Object key) {
    return BY_CLASS.get(key.getClass()).orElseThrow().print(key);
  }

  String print(Object key) {
    return printer.apply(type.cast(key));
  }

  private static <T> Scalar<T> printed(Class<T> type, Function<String, T> parser) {
    return new Scalar<>(type, Object::toString, parser);
  }

  private static <T> Scalar<T> constructed(Class<T> type) {
    return printed(
        type,
        text -> {
          try {
            return type.getConstructor(String.class).newInstance(text);
          } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(e);
          }
        });
  }

  private static Timestamp timestamp(String text) {
    return Timestamp.from(Instant.parse(text));
  }

  private static Date date(String text) {
    return text.endsWith("Z") ? timestamp(text) : new Date(Long.parseLong(text));
  }

  /** Reads {@code language_COUNTRY_variant_#Script_extensions}. */
  private static Locale locale(String text) {
    String[] halves = text.split("_#", 2);
    String[] parts = halves[0].split("_", 3);
    String country = parts.length > 1 ? parts[1] : "";
    String variant = parts.length > 2 ? parts[2] : "";
    Locale plain = Locale.of(parts[0], country, variant);
    if (halves.length == 1 || plain.hasExtensions()) {
      return plain;
    }
    String script = halves[1].matches("[A-Z]\\w{3}(_.*)?") ? halves[1].substring(0, 4) : "";
    String extensions = halves[1].substring(script.length());
    return Locale.forLanguageTag(
        Stream.of(parts[0].isEmpty() ? "und" : parts[0], script, country, variant, extensions)
            .flatMap(part -> Stream.of(part.split("_", -1)))
            .filter(part -> !part.isEmpty())
            .collect(Collectors.joining("-")));
  }

  private static URL url(String text) {
    try {
      return URI.create(text).toURL();
    } catch (MalformedURLException e) {
      throw new IllegalArgumentException(e);
    }
  }

  private static Class<?> namedClass(String name) {
    return KeyShape.load(name, Thread.currentThread().getContextClassLoader());
  }
}
