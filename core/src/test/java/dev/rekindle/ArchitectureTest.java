package dev.rekindle;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import dev.rekindle.internal.support.EventLoops;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES = new ClassFileImporter().importPath("target/classes");
  private static final String INTERNAL = "dev.rekindle.internal.";

  /** Each may use those before it. */
  private static final List<String> LAYERS =
      List.of(
          "support",
          "policy",
          "state",
          "keys",
          "codec",
          "engine",
          "transport",
          "storage",
          "near",
          "writing",
          "loading",
          "expiry",
          "cache",
          "testclock");

  @Test
  void everyInternalPackageIsALayer() {
    assertThat(CLASSES)
        .map(JavaClass::getPackageName)
        .filteredOn(name -> !name.equals("dev.rekindle"))
        .hasSameElementsAs(LAYERS.stream().map(INTERNAL::concat).toList());
  }

  @Test
  void noLayerUsesOneAboveIt() {
    for (int i = 0; i < LAYERS.size() - 1; i++) {
      String[] above = LAYERS.stream().skip(i + 1).map(INTERNAL::concat).toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage(INTERNAL + LAYERS.get(i))
          .should()
          .dependOnClassesThat(resideInAnyPackage(above))
          .check(CLASSES);
    }
  }

  @Test
  void theClassesOfTheReadPathDependOnEachOtherOneWay() {
    SliceAssignment byFile =
        new SliceAssignment() {
          @Override
          public SliceIdentifier getIdentifierOf(JavaClass type) {
            return type.getPackageName().equals(INTERNAL + "loading")
                ? SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""))
                : SliceIdentifier.ignore();
          }

          @Override
          public String getDescription() {
            return "the files of loading";
          }
        };
    slices().assignedFrom(byFile).should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void onlyTheClockTellsTheTime() {
    noClasses()
        .that()
        .haveNameNotMatching(
            ".*\\.(engine\\.Clock.*|support\\.Throttle)") // That only spaces out log lines.
        .should()
        .callMethod(System.class, "nanoTime")
        .check(CLASSES);
  }

  @Test
  void onlyTransportAndTheEngineKnowLettuceAndNetty() {
    noClasses()
        .that()
        .resideOutsideOfPackages(INTERNAL + "transport", INTERNAL + "engine")
        .and()
        .doNotBelongToAnyOf(Rekindle.Builder.class, EventLoops.class)
        .should()
        .dependOnClassesThat(resideInAnyPackage("io.lettuce..", "io.netty.."))
        .check(CLASSES);
  }

  @Test
  void onlyStorageBuildsCommands() {
    noClasses()
        .that()
        .resideOutsideOfPackages(INTERNAL + "transport", INTERNAL + "storage")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.transport\\.(Command|Script)")
        .check(CLASSES);
  }

  @Test
  void theWallClockIsNeverRead() {
    noClasses()
        .should()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Clock.class)
        .check(CLASSES);
  }
}
