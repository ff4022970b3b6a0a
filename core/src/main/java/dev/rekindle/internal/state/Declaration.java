package dev.rekindle.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/**
 * What a declared type shows: the classes that it reaches through type arguments, fields and sealed
 * subclasses, and their shape. The shape has the fields' names and types but not the names of the
 * application's classes, so it survives a move or a rename, and changes with any field.
 */
public final class Declaration {
  public static final TypeFactory TYPES = TypeFactory.createDefaultInstance();

  /** Type arguments can be recursive. */
  private static final int MAX_ARGUMENT_DEPTH = 8;

  private static final ClassValue<Declaration> OF_CLASS =
      new ClassValue<>() {
        @Override
        protected Declaration computeValue(Class<?> type) {
          return new Declaration(type);
        }
      };

  private final JavaType type;
  private final List<Class<?>> reached = new ArrayList<>();
  private final Set<Class<?>> named = new HashSet<>();
  private final Set<Class<?>> certain = new HashSet<>();
  private final long shape;
  private @Nullable ValueRefusal refusal;

  public Declaration(Type declared) {
    this.type = TYPES.constructType(declared);
    StringBuilder text = new StringBuilder();
    describe(type, 0, text);
    named.addAll(reached);
    for (int i = 0; i < reached.size(); i++) {
      describeMembers(reached.get(i), text.append(';'));
    }
    CRC32C crc = new CRC32C();
    crc.update(text.toString().getBytes(UTF_8));
    this.shape = ((long) text.toString().hashCode() << 32) | crc.getValue();
    try {
      check(type, 0);
    } catch (ValueRefusal e) {
      refusal = e;
    }
  }

  public static Declaration of(Class<?> type) {
    return OF_CLASS.get(type);
  }

  /** Returns a short digest of a class's shape, for one that is stored under its name. */
  public static int shapeOf(Class<?> type) {
    return Forms.isJdk(type) ? 0 : (int) of(type).shape;
  }

  /** Returns a field's type in an object of this type. */
  public static JavaType typeOf(Field field, JavaType owner) {
    return TYPES.resolveMemberType(
        field.getGenericType(), owner.findSuperType(field.getDeclaringClass()).getBindings());
  }

  public JavaType type() {
    return type;
  }

  /** Returns the classes reached, in an order that depends only on the shape. */
  public List<Class<?>> reached() {
    return reached;
  }

  /** Returns the classes that the type itself names: its class and its type arguments. */
  Set<Class<?>> named() {
    return named;
  }

  public long shape() {
    return shape;
  }

  /** Returns why no value of this type can be kept whole, or null if some may be. */
  public @Nullable ValueRefusal refusal() {
    return refusal;
  }

  private void describe(JavaType part, int depth, StringBuilder text) {
    Class<?> raw = part.getRawClass();
    if (!reached.contains(raw)) {
      reached.add(raw);
    }
    text.append(Forms.isJdk(raw) ? raw.getName() : reached.indexOf(raw)).append('<');
    if (depth < MAX_ARGUMENT_DEPTH) {
      arguments(part).forEach(argument -> describe(argument, depth + 1, text));
    }
    text.append('>');
  }

  private static List<JavaType> arguments(JavaType type) {
    List<JavaType> arguments = new ArrayList<>(type.getBindings().getTypeParameters());
    if (type.isArrayType()) {
      arguments.clear();
    }
    if (arguments.isEmpty() && type.isContainerType()) {
      arguments.add(type.getContentType());
      if (type.isMapLikeType()) {
        arguments.add(type.getKeyType());
      }
    }
    return arguments;
  }

  private void describeMembers(Class<?> owner, StringBuilder text) {
    if (Forms.isJdk(owner) || owner.isArray()) {
      return;
    }
    Form form = Forms.of(owner);
    text.append(owner.getModifiers() & (Modifier.FINAL | Modifier.ABSTRACT));
    List<Field> fields = List.of();
    if (form instanceof FieldForm plain) {
      text.append(owner.isRecord());
      fields = plain.fields();
    } else if (form instanceof SerialForm) {
      text.append("serial");
      fields =
          Forms.instanceFields(owner).stream()
              .sorted(Comparator.comparing(Field::getName))
              .toList();
    } else {
      // A message's fields are not seen here, so only its name tells it from another.
      text.append(owner.isEnum() ? "enum" : owner.getSimpleName());
    }
    for (Field field : fields) {
      describe(typeOf(field, TYPES.constructType(owner)), 0, text.append(field.getName() + ':'));
    }
    if (owner.isSealed() && !owner.isEnum()) {
      // Only their names tell apart two cases with the same fields.
      Arrays.stream(owner.getPermittedSubclasses())
          .sorted(Comparator.comparing(Class::getSimpleName))
          .forEach(subclass ->
              describe(TYPES.constructType(subclass), 0, text.append(subclass.getSimpleName())));
    }
  }

  /** Throws if this type, or a field that all of its values have, cannot be kept. */
  private void check(JavaType part, int depth) {
    Class<?> raw = part.getRawClass();
    if (raw.isPrimitive() || raw.equals(Void.class) || depth > MAX_ARGUMENT_DEPTH) {
      return;
    }
    Form form = Forms.of(raw);
    boolean open = Modifier.isAbstract(raw.getModifiers()) && Forms.isJdk(raw);
    if (form instanceof Form.Refused refused && (!open || Forms.isRunning(raw))) {
      throw refused.refusal();
    }
    // Another class may only be named by its type arguments, as a Class or a Comparator is.
    if (part.isContainerType() || part.isReferenceType()) {
      arguments(part).forEach(argument -> check(argument, depth + 1));
    }
    if (form instanceof FieldForm plain && certain.add(raw)) {
      for (Field field : plain.fields()) {
        // A transient field is often null, as with a stream that is opened on demand.
        if (Modifier.isTransient(field.getModifiers())) {
          continue;
        }
        try {
          check(typeOf(field, part), 0);
        } catch (ValueRefusal e) {
          throw e.in(field);
        }
      }
    }
  }
}
