package dev.rekindle.test;

import dev.rekindle.Rekindle;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit tests a {@link TestRedis}, and a {@link Rekindle} connected to it, as parameters of
 * their constructors and methods.
 *
 * <p>Each test has an empty server to itself, at the real time, so tests may run in parallel.
 * Instances connected to it are closed afterwards. If a {@code @BeforeAll} method asks for either,
 * the class's tests share them instead, and the server is {@linkplain TestRedis#reset() reset}
 * after each.
 */
public final class RekindleExtension implements ParameterResolver, AfterEachCallback {
  private static final Namespace NAMESPACE = Namespace.create(RekindleExtension.class);

  /** A busy build machine, or a breakpoint, is no outage. */
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /** Creates the extension, as {@code @ExtendWith} does. */
  public RekindleExtension() {}

  @Override
  public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
    return ExtensionContextScope.TEST_METHOD;
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == TestRedis.class || type == Rekindle.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Spares spares =
        context
            .getRoot()
            .getStore(NAMESPACE)
            .computeIfAbsent(Spares.class, _ -> new Spares(), Spares.class);
    ExtensionContext.Store store = context.getStore(NAMESPACE);
    TestRedis redis =
        store
            .computeIfAbsent(
                Loan.class, _ -> new Loan(spares.take(), spares, context.getUniqueId()), Loan.class)
            .redis();
    return parameter.getParameter().getType() == TestRedis.class
        ? redis
        : store.computeIfAbsent(
            Rekindle.class,
            _ ->
                Rekindle.builder()
                    .uri(redis.uri())
                    .commandTimeout(TIMEOUT)
                    .connectTimeout(TIMEOUT)
                    .connect());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Loan loan = context.getStore(NAMESPACE).get(Loan.class, Loan.class);
    if (loan != null && !loan.borrower().equals(context.getUniqueId())) {
      loan.redis().reset();
    }
  }

  /** A server for as long as a test or a class runs. JUnit closes it. */
  private record Loan(TestRedis redis, Spares spares, String borrower) implements AutoCloseable {
    @Override
    public void close() {
      redis.closeInstances();
      redis.reset();
      spares.idle.add(redis);
    }
  }

  /** Servers that earlier tests are done with. A container takes too long to start for each. */
  private static final class Spares implements AutoCloseable {
    final Queue<TestRedis> idle = new ConcurrentLinkedQueue<>();

    TestRedis take() {
      TestRedis spare = idle.poll();
      return spare != null ? spare : TestRedis.start();
    }

    @Override
    public void close() {
      idle.forEach(TestRedis::close);
    }
  }
}
