package dev.rekindle.internal.codec;

import static dev.rekindle.internal.codec.PortableFormat.CONSTANT;
import static dev.rekindle.internal.codec.PortableFormat.ID;
import static dev.rekindle.internal.codec.PortableFormat.ITEMS;
import static dev.rekindle.internal.codec.PortableFormat.REFERENCE;
import static dev.rekindle.internal.codec.PortableFormat.SETTINGS;
import static dev.rekindle.internal.codec.PortableFormat.TYPE;
import static dev.rekindle.internal.codec.PortableFormat.VALUE;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.FieldForm;
import dev.rekindle.internal.state.Form;
import dev.rekindle.internal.state.Forms;
import dev.rekindle.internal.state.ValueRefusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;

/**
 * Makes one value from a tree of the {@link PortableFormat}. A field that the class no longer has
 * is skipped, and one that the tree lacks gets its default.
 */
final class PortableReader {
  private final JsonNode root;
  private final ExpectedTypes types;
  private final ClassPolicy classes;

  /** The objects with an id. One that is begun but does not exist yet is null. */
  private final Map<Integer, @Nullable Object> objects = new HashMap<>();

  private final Map<Integer, JsonNode> nodes = new HashMap<>();
  private int depth;

  private PortableReader(JsonNode root, ExpectedTypes types, ClassPolicy classes) {
    this.root = root;
    this.types = types;
    this.classes = classes;
  }

  static Object read(JsonNode root, JavaType type, ExpectedTypes types, ClassPolicy classes) {
    return requireNonNull(new PortableReader(root, types, classes).read(root, type));
  }

  private @Nullable Object read(JsonNode node, JavaType expected) {
    return ExpectedTypes.checked(read(node, expected, null), expected);
  }

  /** Takes the type of the serialized object that this is an item of, if it is one. */
  private @Nullable Object read(JsonNode node, JavaType expected, @Nullable JavaType owner) {
    if (node.isNull()) {
      return null;
    }
    if (node.isString() && expected.isJavaLangObject()) {
      return node.asString();
    }
    Form form = formOf(node, expected);
    if (form instanceof Form.Leaf leaf) {
      return leaf.parse().apply((node.isObject() ? node.required(VALUE) : node).asString());
    }
    if (!node.isObject()) {
      throw new ValueRefusal("no object is stored for a " + expected.getRawClass().getName());
    }
    JsonNode number = node.has(REFERENCE) ? node.get(REFERENCE) : node.get(ID);
    Integer id = number == null ? null : number.intValue();
    if (id != null && objects.containsKey(id)) {
      return existing(id);
    }
    // The object itself can be in a field that was skipped, or that is now read later.
    JsonNode body = node.has(REFERENCE) ? nodeOf(requireNonNull(id)) : node;
    if (++depth > Form.MAX_DEPTH) {
      throw ValueRefusal.tooDeep();
    }
    remember(id, null);
    JavaType place = owner == null ? expected : ExpectedTypes.ofOpaqueItem(owner, expected, form);
    Object value =
        switch (form) {
          case FieldForm object -> fields(object, body, place, id);
          case Form.Composite composite -> parts(composite, body, place, id, owner == null);
          case Form.Refused refused -> throw refused.refusal();
          default -> throw new ValueRefusal("a view or proxy is named in stored data");
        };
    remember(id, value);
    depth--;
    return value;
  }

  private Form formOf(JsonNode node, JavaType expected) {
    Class<?> type = ExpectedTypes.classOf(expected);
    if (!node.has(TYPE)) {
      return Forms.of(type);
    }
    String name = node.get(TYPE).stringValue();
    Form named = Forms.named(name);
    return named != null ? named : Forms.of(classes.resolve(name, type));
  }

  private void remember(@Nullable Integer id, @Nullable Object value) {
    if (id != null) {
      objects.put(id, value);
    }
  }

  private Object existing(int id) {
    Object value = objects.get(id);
    if (value == null) {
      throw new ValueRefusal(
          "a cycle cannot start at a record, an array or an immutable collection");
    }
    return value;
  }

  private JsonNode nodeOf(int id) {
    if (nodes.isEmpty()) {
      index(root);
    }
    return requireNonNull(nodes.get(id));
  }

  private void index(JsonNode node) {
    if (node.has(ID)) {
      nodes.put(node.get(ID).intValue(), node);
    }
    node.forEach(this::index);
  }

  private Object fields(FieldForm form, JsonNode node, JavaType expected, @Nullable Integer id) {
    if (node.has(CONSTANT)) {
      return form.constant(node.get(CONSTANT).stringValue());
    }
    List<JavaType> fields = types.ofFields(expected, form);
    return form.create(
        allocated -> remember(id, allocated),
        i -> {
          JsonNode stored = node.get(form.name(i));
          return stored == null || (stored.isNull() && fields.get(i).isPrimitive())
              ? form.defaultOf(form.fields().get(i))
              : read(stored, fields.get(i));
        });
  }

  private Object parts(
      Form.Composite form,
      JsonNode node,
      JavaType expected,
      @Nullable Integer id,
      boolean declared) {
    List<@Nullable Object> settings = new ArrayList<>();
    node.path(SETTINGS).forEach(setting -> settings.add(read(setting, ExpectedTypes.ANY)));
    Object allocated = form.allocate(settings);
    remember(id, allocated);
    List<JavaType> kinds = types.ofItems(expected, form);
    JavaType owner = form.layout() == Form.Layout.OPAQUE ? expected : null;
    List<@Nullable Object> items = new ArrayList<>();
    for (JsonNode item : node.required(ITEMS)) {
      JavaType kind = kinds.get(items.size() % kinds.size());
      Object value = read(item, kind, owner);
      items.add(declared && owner == null ? ExpectedTypes.checked(value, kind) : value);
    }
    return form.complete(allocated, new Form.Parts(settings, items), classes);
  }
}
