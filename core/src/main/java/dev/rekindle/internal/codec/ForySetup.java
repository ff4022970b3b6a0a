package dev.rekindle.internal.codec;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.FieldForm;
import dev.rekindle.internal.state.Form;
import dev.rekindle.internal.state.Forms;
import dev.rekindle.internal.state.RecordCode;
import java.io.Externalizable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.fory.Fory;
import org.apache.fory.config.ForyBuilder;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.memory.MemoryBuffer;
import org.apache.fory.resolver.TypeInfo;
import org.apache.fory.resolver.TypeResolver;
import org.apache.fory.serializer.Serializer;
import org.apache.fory.serializer.collection.CollectionSerializer;
import org.apache.fory.type.Types;
import org.jspecify.annotations.Nullable;

/**
 * Makes the {@link Fory} instances of one cache. Fory generates code for the declared classes, when
 * the cache is built, and handles the JDK's common types. Every other class gets a {@link
 * FormSerializer}, so that no code is generated later, and none of Fory's own ways to make lambdas,
 * proxies or arbitrary objects is in reach of stored bytes.
 */
final class ForySetup {
  /** The containers that Fory is known to keep whole. */
  private static final Pattern TRUSTED =
      Pattern.compile(
          """
          java\\.util\\.( ArrayList | LinkedList | HashMap | HashSet | LinkedHashSet | Optional\\w*
            | ImmutableCollections\\$(List12|Set12|SetN|Map1|MapN)
            | Collections\\$(Empty|Singleton|Unmodifiable|UnmodifiableRandomAccess)(List|Set|Map)
            | RegularEnumSet | EnumMap )
          | java\\.sql\\.Timestamp | java\\.lang\\.Object
          """,
          Pattern.COMMENTS);

  /** Fory's own types have the ids below this. */
  private static final int BUILT_IN_IDS = 256;

  private final Declaration declaration;
  private final ClassPolicy classes;
  private final List<Class<?>> numbered;
  private final Set<Class<?>> generated;

  ForySetup(Declaration declaration, ClassPolicy classes) {
    this.declaration = declaration;
    this.classes = classes;
    this.numbered =
        declaration.reached().stream()
            .filter(type -> !Forms.isJdk(type))
            .filter(type ->
                type.isArray() || type.isEnum() || !Modifier.isAbstract(type.getModifiers()))
            .toList();
    this.generated = numbered.stream().filter(ForySetup::suitsFory).collect(toUnmodifiableSet());
  }

  /** Whether Fory's rules, such as to call accessors and skip transient fields, lose nothing. */
  private static boolean suitsFory(Class<?> type) {
    return Forms.of(type) instanceof FieldForm form
        && !form.hasConstants()
        && form.fields().stream().map(Field::getName).distinct().count() == form.fields().size()
        && form.fields().stream().noneMatch(ForySetup::isSpecial)
        && Declaration.of(type).reached().stream().noneMatch(ForySetup::breaksGeneratedCode)
        && Stream.of(Collection.class, Map.class, Externalizable.class)
            .noneMatch(kind -> kind.isAssignableFrom(type))
        && !Forms.declares(type, "writeObject", "readObject", "writeReplace", "readResolve")
        && (!type.isRecord() || RecordCode.of(type).accessorsOnlyRead());
  }

  private static boolean isSpecial(Field field) {
    return field.isSynthetic()
        || Modifier.isTransient(field.getModifiers())
        || Stream.of(field.getAnnotations()).anyMatch(mark -> isForys(mark.annotationType()));
  }

  /** For a field of such a class, generated code insists on Fory's own serializer. */
  private static boolean breaksGeneratedCode(Class<?> type) {
    return Throwable.class.isAssignableFrom(type) || type.equals(StackTraceElement.class);
  }

  static boolean isForys(Class<?> type) {
    return type.getName().startsWith(Fory.class.getPackageName());
  }

  /** Returns a digest of all that decides what the bytes mean, except Fory's version. */
  long fingerprint() {
    return declaration.shape() + numbered.stream().map(generated::contains).toList().hashCode();
  }

  private static Fory start(ForyBuilder builder) {
    try {
      return builder.build();
    } catch (RuntimeException | LinkageError e) {
      Module module = Fory.class.getModule();
      if (Object.class.getModule().isOpen("java.lang.invoke", module)) {
        throw e;
      }
      throw new IllegalStateException(
          "the default codec could not start. If this JVM denies sun.misc.Unsafe, start it with"
              + " --add-opens=java.base/java.lang.invoke="
              + (module.isNamed() ? module.getName() : "ALL-UNNAMED"),
          e);
    }
  }

  /** Generated code finds a class that is not public through the thread's class loader. */
  Fory create() {
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    thread.setContextClassLoader(classes.loader());
    try {
      return build();
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  private Fory build() {
    ForyBuilder builder =
        Fory.builder()
            // Generated code is shared by name, and depends on how the classes are numbered.
            .withName(
                "rekindle"
                    + Long.toHexString(fingerprint())
                    + Integer.toHexString(numbered.hashCode()))
            .withXlang(false)
            .withCompatible(false)
            .withRefTracking(true)
            .serializeEnumByName(true)
            .registerGuavaTypes(false)
            .withAsyncCompilation(false)
            .withMaxDepth(2 * Form.MAX_DEPTH)
            .withMaxGraphMemoryBytes(Runtime.getRuntime().maxMemory() / 4)
            .withClassLoader(classes.loader())
            .requireClassRegistration(false)
            .withTypeChecker((_, name) -> classes.resolve(name).getName().equals(name))
            .withSerializerFactory(this::serializerFor);
    Fory fory = start(builder);
    TypeResolver resolver = fory.getTypeResolver();
    for (int id = 0; id < BUILT_IN_IDS; id++) {
      TypeInfo builtIn =
          Types.isUserDefinedType((byte) id) ? null : resolver.getTypeInfoByTypeId(id);
      Serializer<?> own = builtIn == null ? null : serializerFor(resolver, builtIn.getType());
      if (builtIn != null && own != null) {
        resolver.registerInternalSerializer(builtIn.getType(), own);
      }
    }
    numbered.forEach(fory::register);
    numbered.forEach(fory::getSerializer);
    return fory;
  }

  /** Returns the serializer for a class, or null for Fory's own. */
  private @Nullable Serializer<?> serializerFor(TypeResolver resolver, Class<?> type) {
    if (type.equals(ZonedDateTime.class)) {
      return new ZonedTimes(resolver);
    }
    if (type.equals(List.of().getClass())) {
      return new NullableLists(resolver, type);
    }
    if (type.isPrimitive() || type.isArray() || Enum.class.isAssignableFrom(type)) {
      return null;
    }
    boolean trusted =
        switch (Forms.of(type)) {
          case Form.Leaf leaf -> leaf.isExact();
          case FieldForm _ when generated.contains(type) -> true;
          default -> TRUSTED.matcher(type.getName()).matches();
        };
    return trusted ? null : FormSerializer.create(resolver, type, classes);
  }

  /** Fory's own gives a time in the repeated hour of autumn the other offset. */
  private static final class ZonedTimes extends Serializer<ZonedDateTime> {
    ZonedTimes(TypeResolver resolver) {
      super(resolver.getConfig(), ZonedDateTime.class, false, true);
    }

    @Override
    public void write(WriteContext out, ZonedDateTime time) {
      out.getBuffer().writeVarInt64(time.toEpochSecond());
      out.getBuffer().writeVarInt32(time.getNano());
      out.writeString(time.getZone().getId());
    }

    @Override
    public ZonedDateTime read(ReadContext in) {
      MemoryBuffer buffer = in.getBuffer();
      return Instant.ofEpochSecond(buffer.readVarInt64(), buffer.readVarInt32())
          .atZone(ZoneId.of(in.readString()));
    }
  }

  /** Fory's own cannot read what {@code Stream.toList()} makes if it has a null. */
  @SuppressWarnings({"rawtypes", "unchecked"}) // As Fory declares them.
  private static final class NullableLists extends CollectionSerializer {
    NullableLists(TypeResolver resolver, Class<?> type) {
      super(resolver, type, true);
    }

    @Override
    public Collection newCollection(ReadContext in, boolean elementsTakeBytes) {
      int size = readCollectionSize(in, in.getBuffer(), elementsTakeBytes);
      setNumElements(size);
      return new ArrayList<>(size);
    }

    @Override
    public Collection onCollectionRead(Collection items) {
      return items.stream().toList();
    }
  }
}
