package dev.rekindle.internal.state;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Class} held as a value. Like any other class in stored data, it must be allowed. */
final class ClassForm implements Form.Composite {
  static final Form.Composite INSTANCE = new ClassForm();

  private ClassForm() {}

  @Override
  public String name() {
    return Class.class.getName();
  }

  @Override
  public Form.Layout layout() {
    return Form.Layout.LIST;
  }

  @Override
  public boolean immutable() {
    return true;
  }

  @Override
  public Form.Parts parts(Object value) {
    return new Form.Parts(List.of(((Class<?>) value).getName()), List.of());
  }

  @Override
  public Object complete(@Nullable Object allocated, Form.Parts parts, ClassPolicy classes) {
    return classes.resolve((String) requireNonNull(parts.settings().getFirst()));
  }
}
