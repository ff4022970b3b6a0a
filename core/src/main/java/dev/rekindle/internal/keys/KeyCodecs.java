package dev.rekindle.internal.keys;

import dev.rekindle.KeyCodec;
import dev.rekindle.internal.support.Checks;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The default key codecs: readable, the same on every JVM, and one text per key.
 *
 * <p>A key has the text that {@link KeyWriter} gives it, with one exception. Where all keys are of
 * one scalar, enum, or record of these, they have a <em>plain</em> text without class or brackets.
 */
public final class KeyCodecs {
  private static final ClassValue<Optional<KeyCodec<Object>>> PLAIN =
      new ClassValue<>() {
        @Override
        protected Optional<KeyCodec<Object>> computeValue(Class<?> type) {
          return Optional.ofNullable(plain(type, Set.of()));
        }
      };

  private KeyCodecs() {}

  /** Accepts only the text that it would write, so that "042" is not the key 42. */
  private record Canonical(
      Class<?> type, Function<Object, String> printer, Function<String, ?> parser)
      implements KeyCodec<Object> {
    @Override
    public String encode(Object key) {
      return type.isInstance(key) ? printer.apply(key) : foreign(key);
    }

    /** Untyped callers such as Spring can pass any object. Scalars compare by their text. */
    private String foreign(Object key) {
      Scalar<?> scalar = Scalar.of(key.getClass());
      if (scalar == null || Scalar.of(type) == null) {
        throw new IllegalArgumentException(
            "the cache's keys are of type "
                + type.getName()
                + ", but got a "
                + key.getClass().getName());
      }
      return scalar.print(key);
    }

    @Override
    public Object decode(String text) {
      Object key;
      try {
        key = parser.apply(text);
      } catch (RuntimeException e) {
        throw new IllegalArgumentException("not the text of a key", e);
      }
      Checks.argument(encode(key).equals(text), "not the text of a key");
      return key;
    }
  }

  @SuppressWarnings("unchecked") // The caller vouches that the type is K.
  public static <K> KeyCodec<K> forType(Type type) {
    KeyType declared = KeyType.of(type);
    try {
      return (KeyCodec<K>) PLAIN.get(declared.raw()).orElseGet(() -> structured(declared));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "key type " + type.getTypeName() + " needs a KeyCodec, because " + e.getMessage(), e);
    }
  }

  /** Returns the text of a key in a cache that declares just its class, if that is a plain one. */
  public static Optional<String> plainText(Object key) {
    Class<?> type = key instanceof Enum<?> constant ? constant.getDeclaringClass() : key.getClass();
    return PLAIN.get(type).map(codec -> codec.encode(key));
  }

  private static KeyCodec<Object> structured(KeyType type) {
    type.requireReadable();
    return new Canonical(type.raw(), KeyWriter::text, text -> KeyReader.read(text, type));
  }

  private static @Nullable KeyCodec<Object> plain(Class<?> type, Set<Class<?>> enclosing) {
    Scalar<?> scalar = Scalar.of(type);
    if (scalar != null) {
      return new Canonical(scalar.type(), Scalar::text, scalar.parser());
    } else if (type.isEnum()) {
      ObjectState constants = ObjectState.of(type);
      return new Canonical(
          type, key -> ((Enum<?>) key).name(), name -> constants.restore(new Object[] {name}));
    } else if (!type.isRecord() || enclosing.contains(type)) {
      return null;
    }
    Set<Class<?>> path = new HashSet<>(enclosing);
    path.add(type);
    List<KeyCodec<Object>> codecs = new ArrayList<>();
    for (var component : type.getRecordComponents()) {
      KeyCodec<Object> codec = plain(component.getType(), path);
      if (codec == null) {
        return null;
      }
      codecs.add(codec);
    }
    RecordKeys record = new RecordKeys(ObjectState.of(type), codecs);
    return new Canonical(type, record::print, record::parse);
  }
}
