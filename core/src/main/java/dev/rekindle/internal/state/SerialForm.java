package dev.rekindle.internal.state;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A class that defines its own state through Java serialization, or one of the JDK's rarer ones.
 * Its one setting is a serialization stream. The objects inside it that have another form are taken
 * out as its items, so they need not be {@code Serializable}; the stream has an {@code int[]} with
 * the item's index in their place.
 */
final class SerialForm implements Form.Composite {
  static final Form.Composite INSTANCE = new SerialForm();

  private static final int MAX_STREAM_DEPTH = 64;

  /** Asks for this form for an object whose class has another. It is read back as that object. */
  record Whole(Object value) {}

  private SerialForm() {}

  @Override
  public String name() {
    return "java.io.Serializable";
  }

  @Override
  public Form.Layout layout() {
    return Form.Layout.OPAQUE;
  }

  @Override
  public Form.Parts parts(Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    List<Object> items = new ArrayList<>();
    try (Output output = new Output(bytes, items)) {
      output.writeObject(value instanceof Whole(Object whole) ? whole : value);
    } catch (IOException e) {
      throw new ValueRefusal(
          value.getClass().getName()
              + " failed to serialize itself: "
              + ValueRefusal.from(e).getMessage());
    }
    return new Form.Parts(List.<Object>of(bytes.toByteArray()), items);
  }

  @Override
  public Object complete(@Nullable Object allocated, Form.Parts parts, ClassPolicy classes) {
    byte[] bytes = (byte[]) requireNonNull(parts.settings().getFirst());
    try (Input input = new Input(new ByteArrayInputStream(bytes), parts.items(), classes)) {
      // A hash table has up to four slots for an element, and an element takes at least a byte.
      input.setObjectInputFilter(seen ->
          seen.depth() > MAX_STREAM_DEPTH || seen.arrayLength() > 4L * bytes.length
              ? ObjectInputFilter.Status.REJECTED
              : ObjectInputFilter.Status.ALLOWED);
      return input.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw ValueRefusal.from(e);
    }
  }

  private static final class Output extends ObjectOutputStream {
    private final List<Object> items;
    private boolean started;

    Output(OutputStream bytes, List<Object> items) throws IOException {
      super(bytes);
      this.items = items;
      enableReplaceObject(true);
    }

    @Override
    protected Object replaceObject(Object value) {
      boolean stays = !started || belongsInStream(value);
      started = true;
      if (stays) {
        return value;
      }
      items.add(value);
      return new int[] {items.size() - 1};
    }

    private static boolean belongsInStream(Object value) {
      return switch (Forms.of(value.getClass())) {
        case SerialForm _ -> true;
        case ArrayForm _ -> !(value instanceof int[]);
        case Form.Leaf _ -> value instanceof Serializable;
        default -> false;
      };
    }

    @Override
    protected void annotateClass(Class<?> type) throws IOException {
      writeInt(Declaration.shapeOf(type));
    }
  }

  private static final class Input extends ObjectInputStream {
    private final List<? extends @Nullable Object> items;
    private final ClassPolicy classes;

    Input(InputStream bytes, List<? extends @Nullable Object> items, ClassPolicy classes)
        throws IOException {
      super(bytes);
      this.items = items;
      this.classes = classes;
      enableResolveObject(true);
    }

    @Override
    protected @Nullable Object resolveObject(Object value) {
      return value instanceof int[] index ? items.get(index[0]) : value;
    }

    @Override
    protected Class<?> resolveClass(ObjectStreamClass stored) throws IOException {
      Class<?> type = classes.resolve(stored.getName());
      classes.checkShape(type, readInt());
      return type;
    }

    @Override
    protected Class<?> resolveProxyClass(String[] interfaces) {
      throw new ValueRefusal("a serialized proxy is not allowed");
    }
  }
}
