package dev.rekindle.internal.loading;

import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.support.LoadCycleException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A load in the graph of which loader waits for which load. A loader's Context holds its node, so a
 * {@code get} inside it knows whom it keeps waiting. For the loop only.
 */
final class WaitNode {
  /** A node, and the way back to where a search began. */
  private record Path(WaitNode node, @Nullable Path from) {}

  private static final int MAX_KEYS_NAMED = 3;

  private final String cacheName;
  private Set<Key> keys;

  /** The nodes whose loaders wait for this one, and with how many callers each. */
  private Map<WaitNode, Integer> waiters = Map.of();

  /** The bulk load that has taken this node's place. */
  private @Nullable WaitNode bulk;

  /** Lets the loader skip the queue of {@code maxConcurrentLoads}. */
  private Runnable hurry = () -> {};

  /** Creates the node of one key's load. */
  WaitNode(String cacheName, Key key) {
    this.cacheName = cacheName;
    this.keys = Set.of(key);
  }

  /** Creates the node of a bulk loader's call, which has no keys yet. */
  WaitNode(String cacheName) {
    this.cacheName = cacheName;
    this.keys = new LinkedHashSet<>();
  }

  /** Makes a bulk loader's node stand for this one. */
  void mergeInto(WaitNode target) {
    target.keys.addAll(keys);
    waiters.forEach(target::count);
    bulk = target;
  }

  /** Takes the load out of the graph. A Context that outlives it then waits for nothing. */
  void end() {
    if (bulk != null) {
      keys.forEach(bulk.keys::remove);
    }
    keys = Set.of();
    waiters = Map.of();
  }

  void addWaiter(WaitNode waiter) {
    current().count(waiter, 1);
    if (waiter.isOrIsAwaitedBy(cacheName)) {
      current().hurry.run();
    }
  }

  void removeWaiter(WaitNode waiter) {
    current().count(waiter, -1);
  }

  private WaitNode current() {
    return bulk != null ? bulk : this;
  }

  private void count(WaitNode waiter, int change) {
    if (waiters.isEmpty()) {
      waiters = new HashMap<>();
    }
    waiters.compute(
        waiter,
        (_, callers) -> {
          int left = (callers == null ? 0 : callers) + change;
          return left > 0 ? left : null;
        });
  }

  void whenAwaitedByItsCache(Runnable action) {
    hurry = action;
  }

  /** Returns whether another load of the same cache waits for this one. */
  boolean isAwaitedByItsCache() {
    return !waiters.isEmpty()
        && search(node -> !node.equals(this) && node.cacheName.equals(cacheName)) != null;
  }

  private boolean isOrIsAwaitedBy(String cache) {
    return search(node -> node.cacheName.equals(cache)) != null;
  }

  /** Returns the error for this loader if waiting for the key would close a cycle, else null. */
  @Nullable LoadCycleException cycleThrough(String cache, Key key) {
    Path path = search(node -> node.cacheName.equals(cache) && node.keys.contains(key));
    if (path == null) {
      return null;
    }
    List<String> cycle = new ArrayList<>(List.of(describe(cache, Set.of(key))));
    for (Path step = path.from; step != null; step = step.from) {
      cycle.add(describe(step.node.cacheName, step.node.keys));
    }
    return new LoadCycleException(cycle);
  }

  /** Looks at this load and, nearest first, at those that wait for it. */
  private @Nullable Path search(Predicate<WaitNode> wanted) {
    Set<WaitNode> seen = new HashSet<>(Set.of(this));
    Queue<Path> paths = new ArrayDeque<>(List.of(new Path(this, null)));
    for (Path path; (path = paths.poll()) != null; ) {
      if (path.node.keys.isEmpty()) {
        continue;
      }
      if (wanted.test(path.node)) {
        return path;
      }
      for (WaitNode waiter : path.node.waiters.keySet()) {
        if (seen.add(waiter)) {
          paths.add(new Path(waiter, path));
        }
      }
    }
    return null;
  }

  private static String describe(String cache, Set<Key> keys) {
    return keys.stream()
        .limit(MAX_KEYS_NAMED)
        .map(key ->
            "\"" + cache + ":" + key.text().replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + "\"")
        .collect(Collectors.joining(", ", "", keys.size() > MAX_KEYS_NAMED ? " and more" : ""));
  }
}
