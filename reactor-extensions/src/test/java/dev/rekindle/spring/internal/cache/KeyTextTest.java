package dev.rekindle.spring.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;

class KeyTextTest {
  record ById(Object id) {}

  record ByOwner(Object id) {}

  @Test
  void keysAreReadable() {
    assertThat(KeyText.of(42L)).isEqualTo("42");
    assertThat(KeyText.of("a:b, c")).isEqualTo("a:b, c");
    assertThat(KeyText.of(SimpleKey.EMPTY)).isEqualTo("()");
    assertThat(
            KeyText.of(new SimpleKey(DayOfWeek.MONDAY, LocalDate.of(2027, 1, 4), new int[] {1, 2})))
        .isEqualTo("((java.time.DayOfWeek|MONDAY),2027-01-04,[1,2])");
    assertThat(KeyText.of(new ById(7))).isEqualTo("(" + ById.class.getName() + "|7)");
  }

  @Test
  void equalSetsHaveOneTextInAnyOrder() {
    assertThat(KeyText.of(new LinkedHashSet<>(List.of("b", "a"))))
        .isEqualTo(KeyText.of(new LinkedHashSet<>(List.of("a", "b"))));
  }

  @Test
  void pagesDifferByNumberSizeAndOrder() {
    assertThat(
            List.of(
                PageRequest.of(0, 10),
                PageRequest.of(1, 10),
                PageRequest.of(0, 20),
                PageRequest.of(0, 10, Sort.by("a")),
                PageRequest.of(0, 10, Sort.by("a").descending())))
        .map(KeyText::of)
        .doesNotHaveDuplicates();
  }

  @Test
  void differentKeysNeverShareAText() {
    Random random = new Random(3);
    Map<String, Object> seen = new HashMap<>();
    for (int i = 0; i < 50_000; i++) {
      Object key = key(random, 2);
      assertThat(seen.computeIfAbsent(KeyText.of(key), text -> key)).isEqualTo(key);
    }
    assertThat(seen).hasSizeGreaterThan(10_000);
  }

  private static Object key(Random random, int depth) {
    if (depth == 0 || random.nextInt(3) == 0) {
      String alphabet = "\\,|()[]{}e0";
      StringBuilder text = new StringBuilder();
      for (int length = random.nextInt(4); length > 0; length--) {
        text.append(alphabet.charAt(random.nextInt(alphabet.length())));
      }
      return text.toString();
    }
    List<Object> parts = new ArrayList<>();
    for (int count = random.nextInt(3); count > 0; count--) {
      parts.add(random.nextInt(8) == 0 ? null : key(random, depth - 1));
    }
    Set<Object> set = new LinkedHashSet<>(parts);
    return List.of(parts, set, new SimpleKey(parts.toArray()), new ById(parts), new ByOwner(parts))
        .get(random.nextInt(5));
  }

  @Test
  void aLongKeyBecomesADigestThatNoOtherKeyHas() {
    List<String> many = Collections.nCopies(2_000, "id");
    String digest = KeyText.of(many);

    assertThat(digest).hasSize(66).isEqualTo(KeyText.of(new ArrayList<>(many)));
    assertThat(List.of(many, many.subList(1, 2_000), "[" + String.join(",", many) + "]", digest))
        .map(KeyText::of)
        .doesNotHaveDuplicates();
  }
}
