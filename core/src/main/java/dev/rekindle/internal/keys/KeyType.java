package dev.rekindle.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.state.Forms;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/** The declared type of a key or of a part of one, with its type variables resolved. */
record KeyType(JavaType java) {
  private static final TypeFactory TYPES = TypeFactory.createDefaultInstance();

  @SuppressWarnings("JdkObsolete") // A key may be declared as one.
  private static final List<Supplier<Object>> CONTAINERS =
      List.of(
          ArrayList::new,
          LinkedList::new,
          LinkedHashSet::new,
          TreeSet::new,
          LinkedHashMap::new,
          TreeMap::new);

  static KeyType of(Type type) {
    return new KeyType(TYPES.constructType(type));
  }

  Class<?> raw() {
    return java.getRawClass();
  }

  KeyShape shape() {
    return KeyShape.of(raw());
  }

  /** The elements of an array, collection or optional, or a map's values. */
  KeyType element() {
    return new KeyType(
        shape() == KeyShape.OPTIONAL ? java.containedTypeOrUnknown(0) : java.getContentType());
  }

  KeyType mapKey() {
    return new KeyType(java.getKeyType());
  }

  KeyType slot(ObjectState.Slot slot) {
    JavaType owner = requireNonNull(java.findSuperType(slot.owner()));
    return new KeyType(TYPES.resolveMemberType(slot.type(), owner.getBindings()));
  }

  /** Returns the subtype that a key's text names. The text cannot bring in any other class. */
  KeyType subtype(String name) {
    if (name.equals(raw().getName())) {
      return this;
    }
    if (Forms.isJdk(raw())) {
      throw new IllegalArgumentException("a key names a class where it must be a " + raw());
    }
    return subtype(KeyShape.load(name, raw().getClassLoader()).asSubclass(raw()));
  }

  private KeyType subtype(Class<?> type) {
    return new KeyType(TYPES.constructSpecializedType(java, type));
  }

  /** Returns an empty container of this type that is also of the given kind. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Empty, so of any elements.
  <C> C container(Class<?> kind) {
    return (C)
        CONTAINERS.stream()
            .map(Supplier::get)
            .filter(it -> raw().isInstance(it) && kind.isInstance(it))
            .findFirst()
            .orElseThrow(() -> KeyShape.refusal(raw(), "declare it as a List, Set or Map"));
  }

  /** Fails unless the type says enough for each of its keys to be read back from its text. */
  void requireReadable() {
    if (shape() == KeyShape.ARRAY) {
      throw KeyShape.refusal(raw(), "it has no equals method");
    }
    check(new HashSet<>(), 0);
  }

  private void check(Set<KeyType> seen, int depth) {
    if (depth <= KeyWriter.DEEPEST && seen.add(this)) {
      parts().forEach(part -> part.check(seen, depth + 1));
    }
  }

  private Stream<KeyType> parts() {
    return switch (shape()) {
      case SCALAR -> Stream.empty();
      case ARRAY, OPTIONAL -> Stream.of(element());
      case SET, SEQUENCE -> {
        var _ = this.<Collection<?>>container(Collection.class);
        yield Stream.of(element());
      }
      case MAP -> {
        var _ = this.<Map<?, ?>>container(Map.class);
        yield Stream.of(mapKey(), element());
      }
      case OBJECT -> objectParts();
    };
  }

  private Stream<KeyType> objectParts() {
    Class<?> raw = raw();
    if (raw.isEnum()) {
      return Stream.empty();
    } else if (Forms.isJdk(raw)) {
      throw KeyShape.refusal(
          raw, "its text does not say which class to read it as, so declare a more exact type");
    }
    Stream<KeyType> subtypes =
        raw.isSealed()
            ? Stream.of(raw.getPermittedSubclasses()).map(this::subtype)
            : Stream.empty();
    return Modifier.isAbstract(raw.getModifiers())
        ? subtypes
        : Stream.concat(
            subtypes,
            ObjectState.of(raw).slots().stream().filter(it -> !it.mayBeDerived()).map(this::slot));
  }
}
