package dev.rekindle.values;

import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static java.util.Comparator.reverseOrder;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.rekindle.Codec;
import dev.rekindle.TypeToken;
import dev.rekindle.contract.Fleet;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** A value is loaded on one instance and hit on another. */
@ParameterizedClass
@EnumSource(Format.class)
@SuppressWarnings("UnusedVariable") // Fields are read by the codec.
class SameValueTest {
  @AutoClose static final Fleet FLEET = Fleet.onOwnServer();

  @Parameter Format format;

  static class Animal {
    String name = "Rex";
  }

  static class Dog extends Animal {
    String breed = "collie";
  }

  record Item(String name) {}

  record Reply(int code, Object data) {}

  record Attributes(Map<String, Object> all) {}

  record Login(String name, @JsonIgnore String hash) {}

  /** No default constructor, no setters and no conventional getters, as generators write them. */
  static final class Fluent {
    private final UUID id = UUID.randomUUID();
    private final Boolean isActive;
    private final boolean isNew;
    private transient String derived;

    private Fluent(boolean flag) {
      this.isActive = flag;
      this.isNew = flag;
    }
  }

  sealed interface Shape {}

  record Circle(double size) implements Shape {}

  record Square(double size) implements Shape {}

  static final class Colour {
    static final Colour RED = new Colour();
  }

  static class Member {
    Long id;
    Set<Member> friends = new HashSet<>();

    @Override
    public boolean equals(Object other) {
      return other instanceof Member member && Objects.equals(id, member.id);
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(id);
    }
  }

  private <V> V hit(Type type, V value) {
    String name = uniqueName();
    await(
        format
            .build(FLEET.here().cache(name, String.class, Codec.<V>of(type)))
            .get("k", loading(value)));
    return await(
        format
            .build(FLEET.there().cache(name, String.class, Codec.<V>of(type)))
            .get("k", unexpected()));
  }

  private <V> void assertSameState(Type type, V value) {
    assertThat(StateDump.of(hit(type, value))).isEqualTo(StateDump.of(value));
  }

  @Test
  void aSubclassKeepsItsClassAndFields() {
    assertSameState(Animal.class, new Dog());
    assertSameState(
        new TypeToken<List<? extends Animal>>() {}.type(), List.of(new Dog(), new Animal()));
  }

  @Test
  void whatIsDeclaredAsObjectKeepsItsClass() {
    assertSameState(Reply.class, new Reply(200, new Item("lamp")));
    assertSameState(Attributes.class, new Attributes(Map.of("count", 5L)));
    assertSameState(Object.class, new Item("lamp"));
    assertSameState(Object.class, "text");
    assertSameState(long.class, 5L);
  }

  @Test
  void annotationsForPresentationHideNothing() {
    assertSameState(Login.class, new Login("ann", "5f4d"));
  }

  @Test
  void fieldsNeedNoAccessorsAndAreNotInitializedAgain() {
    Fluent value = new Fluent(true);
    assertSameState(Fluent.class, value);
    value.derived = "kept";
    assertSameState(Fluent.class, value);
  }

  @Test
  void setsKeepTheirOrderAndComparator() {
    SortedSet<String> reversed = new TreeSet<>(reverseOrder());
    reversed.addAll(List.of("a", "b", "c"));

    assertSameState(new TypeToken<Set<String>>() {}.type(), new LinkedHashSet<>(reversed));
    assertSameState(new TypeToken<SortedSet<String>>() {}.type(), reversed);
  }

  @Test
  void containersKeepTheirBehaviour() {
    Map<String, Integer> recent = new LinkedHashMap<>(4, 1, true);
    Map<String, Integer> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Stream.of("a", "b").forEach(key -> List.of(recent, anyCase).forEach(map -> map.put(key, 1)));

    Map<String, Integer> copy = hit(Map.class, recent);
    assertThat(copy.get("a")).isOne();
    assertThat(copy.keySet()).containsExactly("b", "a");
    assertThat(hit(Map.class, Collections.unmodifiableMap(anyCase)).get("B")).isOne();
    assertThat(hit(List.class, Stream.of(1).toList()).indexOf(null)).isNegative();
  }

  @Test
  void aViewComesBackAsACollectionOfWhatItShowed() {
    assertThat(hit(List.class, new ArrayList<>(List.of(1, 2, 3)).subList(1, 3)))
        .containsExactly(2, 3);
    assertThat(hit(List.class, List.of(1, 2, 3).reversed())).containsExactly(3, 2, 1);
    assertThat(hit(Set.class, new HashMap<>(Map.of("a", 1)).keySet())).containsExactly("a");
  }

  @Test
  void theCasesOfASealedTypeAreToldApart() {
    assertSameState(Shape.class, new Circle(1));
    assertSameState(Shape[].class, new Shape[] {new Square(1), new Circle(1)});
  }

  @Test
  void aSingletonStaysTheSameObject() {
    assertThat(hit(Colour.class, Colour.RED)).isSameAs(Colour.RED);
    assertThat(hit(Colour.class, new Colour())).isNotSameAs(Colour.RED);
  }

  @Test
  void objectsThatHoldEachOtherInHashSetsAreFoundInThem() {
    Member ann = new Member();
    Member bob = new Member();
    ann.id = 1L;
    bob.id = 2L;
    ann.friends.add(bob);
    bob.friends.add(ann);

    for (Class<?> declared : List.of(Member.class, Object.class)) {
      Member copy = hit(declared, ann);
      Set<Member> bobs = copy.friends.iterator().next().friends;

      assertThat(bobs.contains(ann)).isTrue();
      assertThat(bobs.iterator().next()).isSameAs(copy);
    }
  }
}
