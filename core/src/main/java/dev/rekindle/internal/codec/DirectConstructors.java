package dev.rekindle.internal.codec;

import java.lang.reflect.Constructor;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.ValueInstantiators;
import tools.jackson.databind.deser.std.StdValueInstantiator;
import tools.jackson.databind.introspect.AnnotatedConstructor;
import tools.jackson.databind.module.SimpleModule;

/**
 * Calls records' and other creators' constructors by reflection. Jackson adapts a method handle
 * anew for every call, which is over a quarter of the time that a small record takes to read.
 */
final class DirectConstructors extends SimpleModule {
  private static final long serialVersionUID = 1L;

  @Override
  public void setupModule(SetupContext context) {
    context.addValueInstantiators(
        new ValueInstantiators.Base() {
          @Override
          public ValueInstantiator modifyValueInstantiator(
              DeserializationConfig config,
              BeanDescription.Supplier type,
              ValueInstantiator usual) {
            return usual.getClass() == StdValueInstantiator.class
                    && usual.getWithArgsCreator() instanceof AnnotatedConstructor creator
                ? new Direct((StdValueInstantiator) usual, creator.getAnnotated())
                : usual;
          }
        });
  }

  private static final class Direct extends StdValueInstantiator {
    private final Constructor<?> constructor;

    Direct(StdValueInstantiator usual, Constructor<?> constructor) {
      super(usual);
      this.constructor = constructor;
    }

    @Override
    public Object createFromObjectWith(DeserializationContext context, Object[] arguments) {
      try {
        return constructor.newInstance(arguments);
      } catch (ReflectiveOperationException | IllegalArgumentException e) {
        throw rewrapCtorProblem(context, e);
      }
    }
  }
}
