package dev.rekindle.internal.codec;

import static dev.rekindle.internal.codec.PortableFormat.CONSTANT;
import static dev.rekindle.internal.codec.PortableFormat.ID;
import static dev.rekindle.internal.codec.PortableFormat.ITEMS;
import static dev.rekindle.internal.codec.PortableFormat.REFERENCE;
import static dev.rekindle.internal.codec.PortableFormat.SETTINGS;
import static dev.rekindle.internal.codec.PortableFormat.TYPE;
import static dev.rekindle.internal.codec.PortableFormat.VALUE;

import dev.rekindle.internal.state.FieldForm;
import dev.rekindle.internal.state.Form;
import dev.rekindle.internal.state.Forms;
import dev.rekindle.internal.state.ValueRefusal;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Turns one value into a tree of the {@link PortableFormat}. */
final class PortableWriter {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private final ExpectedTypes types;
  private final IdentityHashMap<Object, ObjectNode> written = new IdentityHashMap<>();
  private int ids;
  private int depth;

  PortableWriter(ExpectedTypes types) {
    this.types = types;
  }

  JsonNode write(@Nullable Object value, JavaType expected) {
    return write(ExpectedTypes.checked(value, expected), expected, null);
  }

  /** Takes the type of the serialized object that this is an item of, if it is one. */
  private JsonNode write(@Nullable Object given, JavaType expected, @Nullable JavaType owner) {
    if (given == null) {
      return NODES.nullNode();
    }
    Object value = Forms.stored(given);
    Form form = Forms.of(value.getClass());
    if (form instanceof Form.Refused refused) {
      throw refused.refusal();
    }
    if (form instanceof Form.Leaf leaf) {
      return leaf(leaf, value, expected);
    }
    ObjectNode node = NODES.objectNode();
    if (form instanceof Form.Composite composite && !value.getClass().isArray()) {
      node.put(TYPE, composite.name());
    } else if (!value.getClass().equals(expected.getRawClass())) {
      node.put(TYPE, value.getClass().getName());
    }
    ObjectNode first = written.getOrDefault(given, written.get(value));
    if (first != null) {
      if (!first.has(ID)) {
        first.put(ID, ++ids);
      }
      return node.set(REFERENCE, first.get(ID));
    }
    written.put(given, node);
    written.put(value, node);
    if (++depth > Form.MAX_DEPTH) {
      throw ValueRefusal.tooDeep();
    }
    JavaType place = owner == null ? expected : ExpectedTypes.ofOpaqueItem(owner, expected, form);
    if (form instanceof FieldForm object) {
      fields(object, value, place, node);
    } else {
      parts((Form.Composite) form, value, place, node, owner == null);
    }
    depth--;
    return node;
  }

  private static JsonNode leaf(Form.Leaf leaf, Object value, JavaType expected) {
    JsonNode text =
        switch (value) {
          case Boolean flag -> NODES.booleanNode(flag);
          case Byte _, Short _, Integer _, Long _ -> NODES.numberNode(((Number) value).longValue());
          default -> NODES.stringNode(leaf.print().apply(value));
        };
    Class<?> plain = ExpectedTypes.classOf(expected);
    return leaf.type().equals(plain) || (value instanceof String && plain.equals(Object.class))
        ? text
        : NODES.objectNode().put(TYPE, leaf.type().getName()).set(VALUE, text);
  }

  private void fields(FieldForm form, Object value, JavaType expected, ObjectNode node) {
    String constant = form.constantName(value);
    if (constant != null) {
      node.put(CONSTANT, constant);
      return;
    }
    List<JavaType> fields = types.ofFields(expected, form);
    for (int i = 0; i < fields.size(); i++) {
      node.set(form.name(i), write(FieldForm.get(form.fields().get(i), value), fields.get(i)));
    }
  }

  private void parts(
      Form.Composite form, Object value, JavaType expected, ObjectNode node, boolean declared) {
    Form.Parts parts = form.parts(value);
    if (!parts.settings().isEmpty()) {
      ArrayNode settings = node.putArray(SETTINGS);
      parts.settings().forEach(setting -> settings.add(write(setting, ExpectedTypes.ANY)));
    }
    List<JavaType> kinds = types.ofItems(expected, form);
    JavaType owner = form.layout() == Form.Layout.OPAQUE ? expected : null;
    ArrayNode items = node.putArray(ITEMS);
    for (Object item : parts.items()) {
      JavaType kind = kinds.get(items.size() % kinds.size());
      items.add(declared && owner == null ? write(item, kind) : write(item, kind, owner));
    }
  }
}
