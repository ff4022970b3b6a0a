package dev.rekindle.internal.storage;

import dev.rekindle.ExpiryGroup;
import java.util.Locale;

/** The keys that a consumer group has in a partition, in the order of {@code lib/group.lua}. */
enum GroupKey {
  PENDING,
  EVENTS,
  NOTES,
  DEAD,
  SUSPECTS,
  CLAIMS,
  ACKS;

  private final String word = name().toLowerCase(Locale.ROOT);

  /** Returns the name that {@link Place#ownKey} takes. */
  String of(String group) {
    return group.equals(ExpiryGroup.DEFAULT) ? word : word + "@" + group;
  }
}
