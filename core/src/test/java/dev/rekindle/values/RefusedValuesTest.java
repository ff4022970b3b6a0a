package dev.rekindle.values;

import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.rekindle.CodecException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.TypeToken;
import dev.rekindle.contract.Fleet;
import dev.rekindle.outside.Stranger;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import javax.management.InstanceNotFoundException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

@ParameterizedClass
@EnumSource(Format.class)
class RefusedValuesTest {
  @AutoClose static final Fleet FLEET = Fleet.onOwnServer();

  @Parameter Format format;

  record Box<T>(T content) {}

  record Download(String name, InputStream body) {}

  record Report(List<Mono<String>> pages) {}

  record Password(String hash) {
    Password {
      hash = "#" + hash;
    }
  }

  record Ring(List<Object> members) {}

  record Visit(Stranger guest) {}

  static final class Attachment {
    transient InputStream opened;
  }

  record Outcome(InstanceNotFoundException failure, StackTraceElement place) {}

  private void assertRefusedAtBuild(TypeToken<?> type, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> format.build(FLEET.here().cache("never" + format, String.class, type)))
        .withMessageContainingAll("never", cause);
  }

  private void assertPutFails(Object value, String... causes) {
    ReactiveCache<String, Object> cache =
        format.build(FLEET.here().cache(uniqueName(), String.class, Object.class));

    assertThat(failureOf(cache.put("k", value)))
        .isInstanceOf(CodecException.class)
        .hasMessageContainingAll(causes)
        .hasMessageNotContaining("secret");
    assertThat(FLEET.keyspace(cache).keys()).isEmpty();
  }

  @Test
  void aTypeThatShowsAResourceIsRefusedAtBuildNamingTheField() {
    assertRefusedAtBuild(new TypeToken<List<Download>>() {}, "Download.body, java.io.InputStream");
    assertRefusedAtBuild(new TypeToken<Report>() {}, "Report.pages");
    assertRefusedAtBuild(new TypeToken<Box<Thread>>() {}, "Box.content");
  }

  @Test
  void aTransientFieldIsRefusedOnlyOnceItHoldsAResource() {
    ReactiveCache<String, Attachment> cache =
        format.build(FLEET.here().cache(uniqueName(), String.class, Attachment.class));
    Attachment attachment = new Attachment();

    await(cache.put("k", attachment));
    assertThat(await(cache.get("k")).opened).isNull();

    attachment.opened = InputStream.nullInputStream();
    assertThat(failureOf(cache.put("k", attachment))).hasMessageContaining("Attachment.opened");
  }

  @Test
  void aDeclaredExceptionIsKeptAndAllowsItsSuperclasses() {
    ReactiveCache<String, Outcome> cache =
        format.build(FLEET.here().cache(uniqueName(), String.class, Outcome.class));
    InstanceNotFoundException failure = new InstanceNotFoundException("gone");

    await(cache.put("k", new Outcome(failure, failure.getStackTrace()[0])));

    Outcome hit = await(cache.get("k"));
    assertThat(hit.failure()).hasMessage("gone");
    assertThat(hit.place()).isEqualTo(failure.getStackTrace()[0]);
  }

  @Test
  void codeAndResourcesAreRefusedNamingTheField() {
    assertPutFails(new Box<Supplier<String>>(() -> "secret"), "Box.content", "lambda");
    assertPutFails(new Box<>(Thread.currentThread()), "Box.content", "Thread");
    assertPutFails(new Box<>(new WeakHashMap<>()), "Box.content", "WeakHashMap");
    assertPutFails(new TreeSet<>(Comparator.comparingInt(String::length)), "lambda");
    assertPutFails(
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (_, _, _) -> null), "proxy");
  }

  @Test
  void aLoadedValueGoesToItsCallerAndItsCauseIsLoggedOnce() {
    String name = uniqueName();
    ReactiveCache<String, Object> cache =
        format.build(FLEET.here().cache(name, String.class, Object.class));
    Object value = new Password("secret");
    PrintStream usual = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      assertThat(await(cache.get("k", loading(value)))).isSameAs(value);
      assertThat(await(cache.get("k", loading(value)))).isSameAs(value);
    } finally {
      System.setErr(usual);
    }

    assertThat(cache.stats().unstorable()).isEqualTo(2);
    assertThat(log.toString(UTF_8).lines().filter(line -> line.contains(name)))
        .singleElement()
        .asString()
        .contains("WARN", "Password.hash")
        .doesNotContain("secret");
  }

  @Test
  void aRecordWhoseConstructorWouldChangeItAgainIsRefused() {
    assertPutFails(new Password("secret"), "Password.hash", "changed");
    assertPutFails(new HashSet<>(Set.of(new Password("secret"))), "Password");
  }

  @Test
  void aCycleThatCannotBeRebuiltIsRefused() {
    Ring ring = new Ring(new ArrayList<>());
    ring.members().add(ring);

    assertPutFails(ring, "cycle");
  }

  @Test
  void nestingIsKeptToFourHundredLevelsAndRefusedBeyond() {
    Object value = "secret";
    for (int level = 1; level <= 100_000; level++) {
      value = new Box<>(value);
      if (level == 400) {
        assertThat(format.roundTrip(Box.class, value)).isInstanceOf(Box.class);
      } else if (level == 401 || level == 100_000) {
        assertPutFails(value, "400 deep");
      }
    }
  }

  @Test
  @SuppressWarnings("JdkObsolete") // It is written by Java serialization.
  void aClassThatIsNotAllowedIsRefusedOnWrite() {
    assertPutFails(
        new Box<>(new Stranger()), "Box.content", "allowPackages(\"dev.rekindle.outside\")");
    assertPutFails(new Vector<>(List.of(new Stranger())), "Stranger is not an allowed class");
    assertPutFails(Stranger.class, "Stranger is not an allowed class");
  }

  @Test
  void aFieldAllowsItsClassButForDataOnlyIfTheDeclarationReachesIt() {
    Visit visit = new Visit(new Stranger());
    assertThat(format.roundTrip(Visit.class, visit).guest()).isNotNull();

    if (format == Format.COPIES) {
      assertThat(format.roundTrip(Object.class, visit).guest()).isNotNull();
    } else {
      assertPutFails(visit, "Visit.guest", "allowPackages");
    }
  }

  @Test
  void aClassIsAllowedByItsPackage() {
    try (Rekindle open =
        Fleet.connect(Fleet.patient(FLEET.server().uri()).allowPackages("dev.rekindle.outside"))) {
      ReactiveCache<String, Object> cache =
          format.build(open.cache(uniqueName(), String.class, Object.class));

      assertThat(await(cache.put("k", new Stranger()).then(cache.get("k"))))
          .isInstanceOf(Stranger.class);
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Rekindle.builder().allowPackages("com.example.*"))
        .withMessageContaining("com.example.*");
  }
}
