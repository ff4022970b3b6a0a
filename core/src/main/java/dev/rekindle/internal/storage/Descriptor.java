package dev.rekindle.internal.storage;

import dev.rekindle.internal.policy.TierBand;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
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
 * @param voidsFormerCopies whether an invalidation has covered the copies of format 0xF9
 * @param ordinaryUntil until when an instance without reliable expiry may follow, by Redis's clock
 */
record Descriptor(
    Arrangement current,
    List<Arrangement> formers,
    boolean moved,
    Set<TierBand> tiers,
    boolean voidsFormerCopies,
    long ordinaryUntil,
    Rescan rescan) {
  static final String NOT_RELIABLE = "reliableExpiry is on in Redis, and off here";

  private static final String FORMAT = "format=FA";
  private static final Pattern TEXT =
      Pattern.compile(
          FORMAT
              + " is=(\\S+) was=(\\S*) moved=(true|false) tiers=(\\S*)"
              + " void=(true|false) ordinary=(\\d+) rescan=(\\d+)/(\\d+)");

  /** Long enough for a deploy. Later, leaving out reliable expiry is a mistake that would leak. */
  private static final long ORDINARY_MILLIS = TimeUnit.DAYS.toMillis(1);

  /** When to scan for what an instance of format 0xF9 has written: often at first, then rarely. */
  record Rescan(long at, long pause) {
    private static final long LONGEST_PAUSE = TimeUnit.HOURS.toMillis(1);

    static Rescan first(long now) {
      return new Rescan(now + Opener.POLL_MILLIS, Opener.POLL_MILLIS);
    }

    Rescan next(long now) {
      long longer = Math.min(2 * pause, LONGEST_PAUSE);
      return new Rescan(now + longer, longer);
    }
  }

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

    /** Names the setting in which this one, from Redis, differs from an instance's. */
    String differenceFrom(Arrangement own) {
      if (reliable == own.reliable || partitions != own.partitions) {
        return "partitions is %s in Redis, and %s here"
                .formatted(partitionsText(), own.partitionsText())
            + (reliable == own.reliable ? "" : "; " + NOT_RELIABLE);
      }
      return NOT_RELIABLE;
    }

    private String partitionsText() {
      return partitions == 0 ? "not set" : Integer.toString(partitions);
    }

    @Override
    public String toString() {
      return (reliable ? "expiring/" : "ordinary/") + partitions;
    }
  }

  /** Returns the descriptor of a new cache. An expiring one may have data of format 0xF9. */
  static Descriptor of(
      Arrangement arrangement, Collection<TierBand> tiers, boolean voidsFormerCopies, long now) {
    return new Descriptor(
        arrangement,
        List.of(),
        !arrangement.reliable,
        new LinkedHashSet<>(tiers),
        voidsFormerCopies,
        0,
        Rescan.first(now));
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
                .collect(Collectors.toCollection(LinkedHashSet::new)),
            Boolean.parseBoolean(parts.group(5)),
            Long.parseLong(parts.group(6)),
            new Rescan(Long.parseLong(parts.group(7)), Long.parseLong(parts.group(8))));
  }

  private static Stream<String> items(String list) {
    return Stream.of(list.split(",", -1)).filter(item -> !item.isEmpty());
  }

  /** Returns whether an instance with this arrangement must follow the cache, or be refused. */
  boolean outranks(Arrangement wanted) {
    return current.reliable == wanted.reliable
        ? current.partitions > wanted.partitions
        : current.reliable;
  }

  /** Returns the descriptor once an instance that it does not outrank has joined. */
  Descriptor joinedBy(Descriptor instance, long now) {
    boolean voids = voidsFormerCopies || instance.voidsFormerCopies;
    if (current.equals(instance.current)) {
      Set<TierBand> all = new LinkedHashSet<>(tiers);
      all.addAll(instance.tiers);
      return new Descriptor(current, formers, moved, all, voids, ordinaryUntil, rescan);
    }
    List<Arrangement> all = Stream.concat(Stream.of(current), formers.stream()).toList();
    long until =
        current.reliable == instance.current.reliable ? ordinaryUntil : now + ORDINARY_MILLIS;
    return new Descriptor(
        instance.current, all, false, instance.tiers, voids, until, instance.rescan);
  }

  Descriptor afterTheMove() {
    return new Descriptor(
        current, List.of(), true, tiers, voidsFormerCopies, ordinaryUntil, rescan);
  }

  Descriptor withoutFormerCopies() {
    return new Descriptor(current, formers, moved, tiers, true, ordinaryUntil, rescan);
  }

  Descriptor afterRescan(long now) {
    return rescan.at > now
        ? this
        : new Descriptor(
            current, formers, moved, tiers, voidsFormerCopies, ordinaryUntil, rescan.next(now));
  }

  @Override
  public String toString() {
    return "%s is=%s was=%s moved=%s tiers=%s void=%s ordinary=%s rescan=%s/%s"
        .formatted(
            FORMAT,
            current,
            formers.stream().map(Arrangement::toString).collect(Collectors.joining(",")),
            moved,
            tiers.stream()
                .map(tier -> tier.floor() + "-" + tier.bound())
                .collect(Collectors.joining(",")),
            voidsFormerCopies,
            ordinaryUntil,
            rescan.at,
            rescan.pause);
  }
}
