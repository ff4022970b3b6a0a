package dev.rekindle.internal.state;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which classes one cache's stored data may name, and where they are found. Thread-safe. */
public final class ClassPolicy {
  /** Value types. None of them loads code or opens a connection when it is made or hashed. */
  private static final Pattern SAFE =
      Pattern.compile(
          """
          ( java\\.(lang|math|sql|text|time(\\.\\w+)?|util(\\.regex|\\.concurrent(\\.atomic|\\.locks)?)?)
          | sun\\.util\\.calendar
          | org\\.springframework\\.(http|data\\.domain|data\\.geo)
          | org\\.hibernate\\.(collection\\.spi|proxy|proxy\\.pojo\\.bytebuddy)
          | com\\.google\\.common\\.collect
          | kotlin(\\.collections(\\.builders)?|\\.ranges|\\.time|\\.uuid)?
          | org\\.joda\\.time(\\.base|\\.chrono|\\.field|\\.tz)?
          | (tools|com\\.fasterxml)\\.jackson\\.databind\\.node
          | org\\.springframework\\.security\\.core\\.authority
          )\\.[\\w$]+
          | (tools|com\\.fasterxml)\\.jackson\\.databind\\.JsonNode
          | org\\.springframework\\.security\\.core\\.userdetails\\.User(Details|\\$\\w+)?
          | reactor\\.util\\.function\\.Tuple\\d
          | com\\.google\\.protobuf\\.\\w+ArrayList
          | com\\.sun\\.org\\.apache\\.xerces\\.internal\\.jaxp\\.datatype\\.\\w+Impl
          | java\\.io\\.(File|Serializable|\\w+Exception)
          | java\\.security\\.KeyRep | sun\\.security\\.[\\w.]+PublicKeyImpl
          | javax\\.crypto\\.spec\\.SecretKeySpec | javax\\.xml\\.namespace\\.QName
          | org\\.springframework\\.(core\\.io\\.ByteArrayResource|util\\.unit\\.DataSize)
          | org\\.springframework\\.ui\\.\\w*ModelMap
          | java\\.net\\.(Inet\\w*|Socket)Address
          | org\\.springframework\\.util\\.(\\w*MultiValueMap\\w*|LinkedCaseInsensitiveMap|MimeType)[\\w$]*
          | org\\.springframework\\.data\\.(util\\.Pair|web\\.PagedModel)
          | com\\.google\\.common\\.base\\.(Optional|Present|Absent)
          """,
          Pattern.COMMENTS);

  private final Declaration declaration;
  private final List<String> packages;
  private final ClassLoader loader;
  private final boolean data;
  private final Set<Class<?>> reached = ConcurrentHashMap.newKeySet();
  private final Set<Class<?>> allowed = ConcurrentHashMap.newKeySet();
  private final Map<String, Class<?>> byName = new ConcurrentHashMap<>();

  /**
   * Creates the policy.
   *
   * @param packages allowed with their subpackages, as are those that the declared type names
   * @param loader the application's, unless a declared class's own sees more
   * @param data whether values cannot be loaded again, and must be read whatever has changed
   */
  public ClassPolicy(
      Declaration declaration, List<String> packages, ClassLoader loader, boolean data) {
    this.declaration = declaration;
    this.packages = new ArrayList<>(packages);
    this.data = data;
    ClassLoader widest = loader;
    for (Class<?> type : declaration.named()) {
      if (!Forms.isJdk(type) && !type.isArray() && !SAFE.matcher(type.getName()).matches()) {
        this.packages.add(type.getPackageName());
        widest = sees(widest, type) ? widest : type.getClassLoader();
      }
    }
    this.loader = widest;
    reach(declaration);
  }

  private static boolean sees(ClassLoader loader, Class<?> type) {
    return type.equals(load(type.getName(), loader));
  }

  private static @Nullable Class<?> load(String name, ClassLoader loader) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException | LinkageError e) {
      return null;
    }
  }

  private void reach(Declaration from) {
    for (Class<?> type : from.reached()) {
      reached.add(type);
      // A serialization stream names the superclasses too, the JDK's among them.
      Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass).forEach(reached::add);
    }
  }

  public ClassLoader loader() {
    return loader;
  }

  /** Returns the allowed class of a stored name. No code of any other class runs. */
  public Class<?> resolve(String name) {
    return resolve(name, Object.class);
  }

  /**
   * As {@link #resolve(String)}. If the name is no longer that of an {@code expected} class, and
   * just one declared class has the same simple name, the class has moved and that is it.
   */
  public Class<?> resolve(String name, Class<?> expected) {
    Class<?> type = byName.get(name);
    if (type == null) {
      type =
          Objects.requireNonNullElseGet(Class.forPrimitiveName(name), () -> find(name, expected));
      check(type);
      byName.put(type.getName(), type);
    }
    return expected.isAssignableFrom(type) ? type : moved(name, expected, type);
  }

  private Class<?> find(String name, Class<?> expected) {
    Class<?> type = load(name, loader);
    return type != null ? type : moved(name, expected, null);
  }

  private Class<?> moved(String name, Class<?> expected, @Nullable Class<?> otherwise) {
    String simple = name.substring(Math.max(name.lastIndexOf('.'), name.lastIndexOf('$')) + 1);
    List<Class<?>> namesakes =
        declaration.reached().stream()
            .filter(type -> !Forms.isJdk(type) && expected.isAssignableFrom(type))
            .filter(type -> type.getSimpleName().equals(simple))
            .toList();
    if (namesakes.size() == 1) {
      return namesakes.getFirst();
    }
    if (otherwise == null) {
      // The name is stored data, which may be anything.
      throw new ValueRefusal("a stored class name was not found");
    }
    return otherwise;
  }

  /** Throws unless stored data may name this class. */
  public void check(Class<?> type) {
    if (allowed.contains(type)) {
      return;
    }
    if (type.isArray()) {
      check(type.getComponentType());
    } else if (!isAllowed(type)) {
      throw new ValueRefusal(
          "%s is not an allowed class: add its package with allowPackages(\"%s\")"
              .formatted(type.getName(), type.getPackageName()));
    } else if (!data && !Forms.isJdk(type) && Declaration.of(type).refusal() == null) {
      // Not for data: an instance that had not met this class would refuse what this one wrote.
      reach(Declaration.of(type));
    }
    allowed.add(type);
  }

  private boolean isAllowed(Class<?> type) {
    String name = type.getName();
    String home = type.getPackageName();
    return reached.contains(type)
        || type.isPrimitive()
        || SAFE.matcher(name).matches()
        || packages.stream().anyMatch(own -> home.equals(own) || home.startsWith(own + "."))
        // A library's implementations of its own declared type.
        || reached.stream()
            .anyMatch(base ->
                !Forms.isJdk(base)
                    && base.isAssignableFrom(type)
                    && base.getPackageName().equals(home))
        || switch (Forms.of(type)) {
          case Form.StandIn _ -> true;
          case Form.Leaf _ -> Forms.isJdk(type) || name.startsWith("com.google.protobuf.");
          default -> type.equals(Projection.class) || type.equals(SerialForm.Whole.class);
        };
  }

  /** Throws if a copy was written when its class had other fields. */
  public void checkShape(Class<?> type, int stored) {
    if (!data && stored != Declaration.shapeOf(type)) {
      throw new ValueRefusal(type.getName() + " had other fields when the value was stored");
    }
  }
}
