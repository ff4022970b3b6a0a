package dev.rekindle.internal.state;

import java.lang.reflect.Array;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An array other than {@code byte[]}, which is a leaf. */
record ArrayForm(Class<?> type) implements Form.Composite {
  @Override
  public String name() {
    return type.getName();
  }

  @Override
  public Form.Layout layout() {
    return Form.Layout.LIST;
  }

  @Override
  public Form.Parts parts(Object array) {
    return new Form.Parts(
        List.of(),
        IntStream.range(0, Array.getLength(array)).mapToObj(i -> Array.get(array, i)).toList());
  }

  @Override
  public Object complete(@Nullable Object allocated, Form.Parts parts, ClassPolicy classes) {
    Object array = Array.newInstance(type.getComponentType(), parts.items().size());
    for (int i = 0; i < parts.items().size(); i++) {
      Array.set(array, i, parts.items().get(i));
    }
    return array;
  }
}
