package dev.rekindle.values;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.internal.state.Immutability;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"UnusedVariable", "JavaUtilDate"})
class ImmutabilityTest {
  record Box(Object content) {}

  record Priced(long id, String name, BigDecimal price, Instant at, List<String> labels) {}

  static class Fixed {
    private final String name = "a";
  }

  static final class Settable extends Fixed {
    private int count;
  }

  static final class Knot {
    private final Knot self = this;
  }

  @Test
  void whatNobodyCanChangeIsShared() {
    assertThat(
            Stream.of(
                "text",
                DayOfWeek.MONDAY,
                ZoneId.of("Europe/Paris"),
                new Fixed(),
                new Priced(1, "a", BigDecimal.ONE, Instant.EPOCH, List.of("b")),
                new Box(null),
                new Box(Map.of("a", Set.of(Optional.of(new Box(1))))),
                Stream.of(1, null).toList()))
        .allMatch(Immutability::isDeep);
  }

  @Test
  void oneMutablePartAnywhereIsEnoughToCopy() {
    assertThat(
            Stream.of(
                new byte[1],
                new String[1],
                new Date(0),
                new AtomicLong(),
                new Settable(),
                new BigDecimal(1) {},
                new ArrayList<>(),
                Arrays.asList(1),
                Collections.unmodifiableList(new ArrayList<>()),
                new ArrayList<>(List.of(1)).subList(0, 1),
                new Knot()))
        .flatMap(part ->
            List.of(part, new Box(part), List.of(1, part), Map.of(1, part), Optional.of(part)))
        .noneMatch(Immutability::isDeep);
  }
}
