package dev.rekindle.internal.storage;

import dev.rekindle.internal.policy.TierBand;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a cache describes itself in Redis, as one line of text. Of two arrangements, reliable expiry
 * wins over none, and then more partitions over fewer, so instances never take a cache from each
 * other in turn.
 *
 * @param formers the arrangements that were in use before, and may still hold data
 * @param moved whether what lay elsewhere has been taken in
 * @param tiers every indexed tier that an instance of an expiring cache files in
 */
record Descriptor(
    Arrangement current, List<Arrangement> formers, boolean moved, Set<TierBand> tiers) {
  static final String NOT_RELIABLE = "reliableExpiry is on in Redis, and off here";

  private static final String FORMAT = "format=FA";
  private static final Pattern TEXT =
      Pattern.compile(FORMAT + " is=(\\S+) was=(\\S*) moved=(true|false) tiers=(\\S*)");

  /**
   * The settings that decide where a cache's keys lie.
   *
   * @param partitions zero for keys without a hash tag
   */
  record Arrangement(boolean reliable, int partitions) {
    static Arrangement parse(String text) {
      return new Arrangement(
          text.startsWith("expiring/"), Integer.parseInt(text.substring(text.indexOf('/') + 1)));
    }

    @Override
    public String toString() {
      return (reliable ? "expiring/" : "ordinary/") + partitions;
    }
  }

  /** Returns the descriptor of a new cache. An expiring one may have data of format 0xF9. */
  static Descriptor of(Arrangement arrangement, Collection<TierBand> tiers) {
    return new Descriptor(
        arrangement, List.of(), !arrangement.reliable, new LinkedHashSet<>(tiers));
  }

  /** Returns null for a text that is no descriptor of this format. */
  static @Nullable Descriptor parse(String text) {
    Matcher parts = TEXT.matcher(text);
    return !parts.matches()
        ? null
        : new Descriptor(
            Arrangement.parse(parts.group(1)),
            items(parts.group(2)).map(Arrangement::parse).toList(),
            Boolean.parseBoolean(parts.group(3)),
            items(parts.group(4))
                .map(band -> band.split("-", -1))
                .map(ends -> new TierBand(Long.parseLong(ends[0]), Long.parseLong(ends[1])))
                .collect(Collectors.toCollection(LinkedHashSet::new)));
  }

  private static Stream<String> items(String list) {
    return Stream.of(list.split(",", -1)).filter(item -> !item.isEmpty());
  }

  /** Returns why an instance with this arrangement may not use the cache, or null if it may. */
  @Nullable String objectionTo(Arrangement wanted) {
    if (current.reliable != wanted.reliable) {
      return current.reliable ? NOT_RELIABLE : null;
    }
    return wanted.partitions >= current.partitions
        ? null
        : "partitions is %s in Redis, and %s here"
            .formatted(current.partitions, wanted.partitions == 0 ? "not set" : wanted.partitions);
  }

  /** Returns the descriptor once an instance that has no objection against it has joined. */
  Descriptor joinedBy(Descriptor instance) {
    if (current.equals(instance.current)) {
      Set<TierBand> all = new LinkedHashSet<>(tiers);
      all.addAll(instance.tiers);
      return new Descriptor(current, formers, moved, all);
    }
    List<Arrangement> all = Stream.concat(Stream.of(current), formers.stream()).toList();
    return new Descriptor(instance.current, all, false, instance.tiers);
  }

  Descriptor afterTheMove() {
    return new Descriptor(current, List.of(), true, tiers);
  }

  @Override
  public String toString() {
    return "%s is=%s was=%s moved=%s tiers=%s"
        .formatted(
            FORMAT,
            current,
            formers.stream().map(Arrangement::toString).collect(Collectors.joining(",")),
            moved,
            tiers.stream()
                .map(tier -> tier.floor() + "-" + tier.bound())
                .collect(Collectors.joining(",")));
  }
}
