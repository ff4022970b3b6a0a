package dev.rekindle.internal.codec;

import static java.util.Objects.requireNonNull;

import dev.rekindle.KeyCodec;
import dev.rekindle.internal.support.Checks;
import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import tools.jackson.core.io.NumberOutput;

/** The default key codecs: readable, the same on every JVM, and one text per key. */
public final class KeyCodecs {
  private static final Map<Class<?>, KeyCodec<?>> SCALARS =
      Map.ofEntries(
          scalar(String.class, text -> text),
          scalar(Long.class, Long::valueOf),
          scalar(Integer.class, Integer::valueOf),
          scalar(Short.class, Short::valueOf),
          scalar(Byte.class, Byte::valueOf),
          scalar(BigInteger.class, BigInteger::new),
          scalar(BigDecimal.class, BigDecimal::new),
          scalar(Boolean.class, Boolean::valueOf),
          scalar(Character.class, text -> text.charAt(0)),
          scalar(UUID.class, UUID::fromString),
          scalar(LocalDate.class, LocalDate::parse),
          scalar(Instant.class, Instant::parse),
          // Double.toString changed in Java 19; Jackson's writer is the same everywhere.
          Map.entry(
              Double.class,
              new Canonical<Double>(d -> NumberOutput.toString(d, true), Double::valueOf)),
          Map.entry(
              Float.class,
              new Canonical<Float>(f -> NumberOutput.toString(f, true), Float::valueOf)));

  private KeyCodecs() {}

  /** Accepts only the text that it would write, so that "042" is not the key 42. */
  private record Canonical<K>(Function<K, String> printer, Function<String, K> parser)
      implements KeyCodec<K> {
    @Override
    public String encode(K key) {
      return printer.apply(key);
    }

    @Override
    public K decode(String text) {
      K key;
      try {
        key = parser.apply(text);
      } catch (RuntimeException e) {
        throw new IllegalArgumentException("not the text of a key", e);
      }
      Checks.argument(encode(key).equals(text), "not the text of a key");
      return key;
    }
  }

  private static <K> Map.Entry<Class<?>, KeyCodec<?>> scalar(
      Class<K> type, Function<String, K> parser) {
    return Map.entry(
        type,
        new Canonical<>(
            key -> (type.isInstance(key) ? key : foreign(key, type)).toString(), parser));
  }

  /** Untyped callers such as Spring can pass any object, whose text need not tell keys apart. */
  private static Object foreign(Object key, Class<?> type) {
    Checks.argument(
        SCALARS.containsKey(key.getClass()),
        "the cache's keys are of type "
            + type.getName()
            + ", but got a "
            + key.getClass().getName());
    return key;
  }

  @SuppressWarnings("unchecked") // Each branch of find builds a codec for the class it was given.
  public static <K> KeyCodec<K> forType(Class<K> type) {
    return (KeyCodec<K>) find(type, Set.of());
  }

  private static KeyCodec<?> find(Class<?> type, Set<Class<?>> enclosing) {
    KeyCodec<?> scalar = SCALARS.get(MethodType.methodType(type).wrap().returnType());
    if (scalar != null) {
      return scalar;
    }
    if (type.isEnum()) {
      Map<String, Enum<?>> constants = new HashMap<>();
      for (Object constant : type.getEnumConstants()) {
        constants.put(((Enum<?>) constant).name(), (Enum<?>) constant);
      }
      return new Canonical<Enum<?>>(Enum::name, name -> requireNonNull(constants.get(name)));
    }
    Checks.argument(
        type.isRecord() && !enclosing.contains(type),
        "key type "
            + type.getTypeName()
            + " has no stable encoding: use a string, number, UUID, enum"
            + " or a record of these, or pass a KeyCodec");
    Set<Class<?>> path = new HashSet<>(enclosing);
    path.add(type);
    RecordKeys record = new RecordKeys(type, component -> find(component, path));
    return new Canonical<>(record::print, record::parse);
  }
}
