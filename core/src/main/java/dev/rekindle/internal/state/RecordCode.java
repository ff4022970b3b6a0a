package dev.rekindle.internal.state;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.invoke.MethodType;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.regex.Pattern;

/**
 * What a record's class file shows of the code that the record may replace. Reflection cannot tell
 * that code from the compiler's. Without a readable class file, both answers are no.
 *
 * @param accessorsOnlyRead whether each accessor just returns its field
 * @param constructorOnlyAssigns whether the canonical constructor, given the fields of an existing
 *     record, is sure to make an equal one
 */
public record RecordCode(boolean accessorsOnlyRead, boolean constructorOnlyAssigns) {
  private static final RecordCode UNKNOWN = new RecordCode(false, false);

  /** The call of the superclass, and any null checks and defensive copies. */
  private static final String HARMLESS_START =
      "load0 java/lang/Record.<init> "
          + "(load\\d+ (LDC(_W)? )?java/util/Objects.requireNonNull POP "
          + "|load(?<slot>\\d+) java/util/(List|Set|Map).copyOf store\\k<slot> )*";

  private static final ClassValue<RecordCode> KNOWN =
      new ClassValue<>() {
        @Override
        protected RecordCode computeValue(Class<?> record) {
          return read(record);
        }
      };

  public static RecordCode of(Class<?> record) {
    return KNOWN.get(record);
  }

  private static RecordCode read(Class<?> record) {
    try (InputStream file =
        record.getResourceAsStream("/" + record.getName().replace('.', '/') + ".class")) {
      return file == null
          ? UNKNOWN
          : of(ClassFile.of().parse(file.readAllBytes()), record.getRecordComponents());
    } catch (IOException | IllegalArgumentException e) {
      return UNKNOWN;
    }
  }

  private static RecordCode of(ClassModel model, RecordComponent[] components) {
    boolean onlyRead = true;
    StringBuilder assignments = new StringBuilder();
    int slot = 1;
    for (RecordComponent component : components) {
      String name = component.getName();
      onlyRead &=
          code(model, name, MethodType.methodType(component.getType()))
              .matches("load0 " + Pattern.quote("GETFIELD:" + name) + " .RETURN");
      assignments.append("load0 load%s PUTFIELD:%s ".formatted(slot, name));
      slot += TypeKind.from(component.getType()).slotSize();
    }
    MethodType canonical =
        MethodType.methodType(
            void.class,
            Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
    return new RecordCode(
        onlyRead,
        code(model, "<init>", canonical)
            .matches(HARMLESS_START + Pattern.quote(assignments + "RETURN")));
  }

  /** Returns a method's instructions, a word for each. */
  private static String code(ClassModel model, String name, MethodType type) {
    return model.methods().stream()
        .filter(method -> method.methodName().equalsString(name))
        .filter(method -> method.methodType().equalsString(type.toMethodDescriptorString()))
        .flatMap(method -> method.code().stream())
        .flatMap(CodeModel::elementStream)
        .filter(Instruction.class::isInstance)
        .map(element -> word((Instruction) element))
        .collect(joining(" "));
  }

  private static String word(Instruction instruction) {
    return switch (instruction) {
      case LoadInstruction load -> "load" + load.slot();
      case StoreInstruction store -> "store" + store.slot();
      case FieldInstruction field -> field.opcode() + ":" + field.name().stringValue();
      case InvokeInstruction call ->
          call.owner().asInternalName() + "." + call.name().stringValue();
      default -> instruction.opcode().name();
    };
  }
}
