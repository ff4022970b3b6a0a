package dev.rekindle.internal.codec;

import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.FieldForm;
import dev.rekindle.internal.state.Form;
import dev.rekindle.internal.state.Forms;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.resolver.TypeResolver;
import org.apache.fory.serializer.JdkProxySerializer;
import org.apache.fory.serializer.Serializer;
import org.apache.fory.serializer.collection.CollectionLikeSerializer;
import org.apache.fory.serializer.collection.MapLikeSerializer;
import org.jspecify.annotations.Nullable;

/** Writes and reads a class's objects in Fory's stream, as its {@link Form} says. */
final class FormSerializer extends Serializer<Object> {
  private final Form form;
  private final ClassPolicy classes;
  private final int shape;

  private FormSerializer(TypeResolver resolver, Class<Object> type, ClassPolicy classes) {
    super(resolver.getConfig(), type, true, false);
    this.form = formOf(type);
    this.classes = classes;
    this.shape = form instanceof FieldForm ? Declaration.shapeOf(type) : 0;
  }

  private static Form formOf(Class<?> type) {
    // Fory writes the id of this stub for any proxy's class.
    if (JdkProxySerializer.class.equals(type.getEnclosingClass())) {
      return new Form.StandIn(Forms::stored);
    }
    return ForySetup.isForys(type) ? new Form.Refused(type, "is not allowed") : Forms.of(type);
  }

  @SuppressWarnings("unchecked") // Fory passes it only objects of that class.
  static Serializer<?> create(TypeResolver resolver, Class<?> type, ClassPolicy classes) {
    FormSerializer serializer = new FormSerializer(resolver, (Class<Object>) type, classes);
    if (Collection.class.isAssignableFrom(type)) {
      return new OfCollection(resolver, serializer);
    }
    return Map.class.isAssignableFrom(type) ? new OfMap(resolver, serializer) : serializer;
  }

  @Override
  public void write(WriteContext out, Object value) {
    switch (form) {
      case Form.Refused refused -> throw refused.refusal();
      case Form.Leaf leaf -> out.writeString(leaf.print().apply(value));
      case Form.StandIn _ -> {
        Object stored = Forms.stored(value);
        if (!out.writeRefOrNull(stored)) {
          // A cycle that leads back to the proxy then finds the object that is being read.
          out.replaceRef(value, stored);
          out.writeNonRef(stored);
        }
      }
      case FieldForm object -> {
        String constant = object.constantName(value);
        out.getBuffer().writeInt32(shape);
        out.writeBoolean(constant != null);
        if (constant != null) {
          out.writeString(constant);
          return;
        }
        for (Field field : object.fields()) {
          out.writeRef(FieldForm.get(field, value));
        }
      }
      case Form.Composite composite -> {
        Form.Parts parts = composite.parts(value);
        writeAll(out, parts.settings());
        writeAll(out, parts.items());
      }
    }
  }

  private static void writeAll(WriteContext out, List<? extends @Nullable Object> items) {
    out.getBuffer().writeVarUInt32(items.size());
    items.forEach(out::writeRef);
  }

  @Override
  public Object read(ReadContext in) {
    int id = -1;
    if (in.hasPreservedRefId()) {
      id = in.lastPreservedRefId();
      in.reference(null);
    }
    return read(in, id);
  }

  private Object read(ReadContext in, int id) {
    return switch (form) {
      case Form.Refused refused -> throw refused.refusal();
      case Form.Leaf leaf -> leaf.parse().apply(in.readString());
      case Form.StandIn _ -> in.readRef();
      case FieldForm object -> {
        int stored = in.getBuffer().readInt32();
        if (stored != shape) {
          classes.checkShape(type, stored);
        }
        yield in.readBoolean()
            ? object.constant(in.readString())
            : object.create(allocated -> in.setReadRef(id, allocated), _ -> in.readRef());
      }
      case Form.Composite composite -> {
        List<@Nullable Object> settings = readAll(in);
        Object allocated = composite.allocate(settings);
        in.setReadRef(id, allocated);
        yield composite.complete(allocated, new Form.Parts(settings, readAll(in)), classes);
      }
    };
  }

  /** The list grows as items are read, so a false count costs no memory. */
  private static List<@Nullable Object> readAll(ReadContext in) {
    int count = in.getBuffer().readVarUInt32();
    if (count < 0 || count > in.getBuffer().remaining()) {
      throw new ValueRefusal("a stored length is larger than the value");
    }
    List<@Nullable Object> items = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      items.add(in.readRef());
    }
    return items;
  }

  /** Fory wants this superclass for a collection. Without its hooks, it only reads and writes. */
  private static final class OfCollection extends CollectionLikeSerializer<Object> {
    private final FormSerializer whole;

    OfCollection(TypeResolver resolver, FormSerializer whole) {
      super(resolver, whole.getType(), false);
      this.whole = whole;
    }

    @Override
    public void write(WriteContext out, Object value) {
      whole.write(out, value);
    }

    @Override
    public Object read(ReadContext in) {
      return whole.read(in);
    }

    @Override
    public Collection<?> onCollectionWrite(WriteContext out, Object value) {
      throw new UnsupportedOperationException();
    }

    @Override
    @SuppressWarnings("rawtypes") // As Fory declares it.
    public Object onCollectionRead(Collection items) {
      throw new UnsupportedOperationException();
    }
  }

  /** As {@link OfCollection}, for a map. */
  private static final class OfMap extends MapLikeSerializer<Object> {
    private final FormSerializer whole;

    OfMap(TypeResolver resolver, FormSerializer whole) {
      super(resolver, whole.getType(), false);
      this.whole = whole;
    }

    @Override
    public void write(WriteContext out, Object value) {
      whole.write(out, value);
    }

    @Override
    public Object read(ReadContext in) {
      return whole.read(in);
    }

    @Override
    public Map<?, ?> onMapWrite(WriteContext out, Object value) {
      throw new UnsupportedOperationException();
    }

    @Override
    @SuppressWarnings("rawtypes") // As Fory declares it.
    public Object onMapCopy(Map entries) {
      throw new UnsupportedOperationException();
    }

    @Override
    @SuppressWarnings("rawtypes") // As Fory declares it.
    public Object onMapRead(Map entries) {
      throw new UnsupportedOperationException();
    }
  }
}
