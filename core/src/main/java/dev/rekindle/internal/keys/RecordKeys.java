package dev.rekindle.internal.keys;

import dev.rekindle.KeyCodec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record as its components joined by {@code :}. Inside a component, {@code :} and {@code
 * \} get a backslash before them; a null component is {@code \0}.
 */
final class RecordKeys {
  private final ObjectState state;
  private final List<KeyCodec<Object>> codecs;

  RecordKeys(ObjectState state, List<KeyCodec<Object>> codecs) {
    this.state = state;
    this.codecs = codecs;
  }

  String print(Object key) {
    StringBuilder text = new StringBuilder();
    @Nullable Object[] components = state.read(key);
    for (int i = 0; i < components.length; i++) {
      Object component = components[i];
      text.append(i == 0 ? "" : ":")
          .append(
              component == null
                  ? KeyWriter.NULL
                  : codecs.get(i).encode(component).replace("\\", "\\\\").replace(":", "\\:"));
    }
    return text.toString();
  }

  Object parse(String text) {
    @Nullable Object[] components = new Object[codecs.size()];
    int at = 0;
    for (int i = 0; i < components.length; i++, at++) {
      boolean isNull = text.startsWith(KeyWriter.NULL, at);
      StringBuilder part = new StringBuilder();
      for (; at < text.length() && text.charAt(at) != ':'; at++) {
        part.append(text.charAt(text.charAt(at) == '\\' ? ++at : at));
      }
      components[i] = isNull ? null : codecs.get(i).decode(part.toString());
    }
    return state.restore(components);
  }
}
