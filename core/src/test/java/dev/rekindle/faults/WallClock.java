package dev.rekindle.faults;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;

/**
 * An agent that gives Rekindle and its libraries a wall clock which the harness can move, by
 * redirecting their calls to the methods here. The JDK and this package keep the true clock.
 */
public final class WallClock {
  private static final String SELF = WallClock.class.getName().replace('.', '/');
  private static final Set<String> REDIRECTED =
      Set.of(
          "java/lang/System.currentTimeMillis()J",
          "java/time/Instant.now()Ljava/time/Instant;",
          "java/time/Clock.systemUTC()Ljava/time/Clock;");

  private static volatile long skewMillis;

  private WallClock() {}

  public static long currentTimeMillis() {
    return System.currentTimeMillis() + skewMillis;
  }

  public static Instant now() {
    return Instant.now().plusMillis(skewMillis);
  }

  public static Clock systemUTC() {
    return Clock.offset(Clock.systemUTC(), Duration.ofMillis(skewMillis));
  }

  static void skew(long millis) {
    skewMillis = millis;
  }

  /** Writes the agent's jar, which only names this class, and returns the option that loads it. */
  static String agentOption(Path directory) throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", WallClock.class.getName());
    Path jar = directory.resolve("wall-clock.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return "-javaagent:" + jar;
  }

  public static void premain(String arguments, Instrumentation instrumentation) {
    instrumentation.addTransformer(new Redirection());
  }

  private static final class Redirection implements ClassFileTransformer {
    @Override
    public byte[] transform(
        ClassLoader loader,
        String name,
        Class<?> redefined,
        ProtectionDomain domain,
        byte[] bytes) {
      if (!ClassLoader.getSystemClassLoader().equals(loader)
          || name == null
          || name.startsWith("dev/rekindle/faults/")
          || name.startsWith("net/bytebuddy/")) {
        return null;
      }
      String constants = new String(bytes, StandardCharsets.ISO_8859_1);
      if (!constants.contains("currentTimeMillis") && !constants.contains("java/time/")) {
        return null;
      }
      ClassWriter writer = new ClassWriter(0);
      new ClassReader(bytes).accept(new Methods(writer), 0);
      return writer.toByteArray();
    }
  }

  private static final class Methods extends ClassVisitor {
    Methods(ClassVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String descriptor, String signature, String[] exceptions) {
      return new MethodVisitor(
          api, super.visitMethod(access, name, descriptor, signature, exceptions)) {
        @Override
        public void visitMethodInsn(
            int opcode, String owner, String method, String type, boolean onInterface) {
          boolean clock = REDIRECTED.contains(owner + "." + method + type);
          super.visitMethodInsn(opcode, clock ? SELF : owner, method, type, onInterface);
        }
      };
    }
  }
}
