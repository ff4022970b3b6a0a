package dev.rekindle.internal.expiry;

import dev.rekindle.internal.expiry.Demand.Share;
import dev.rekindle.internal.storage.DueSet;
import dev.rekindle.internal.storage.DueSet.Claimed;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Empties one set of what is due: lists candidates, and claims them a page at a time as demand
 * allows. Claims overlap, so a long round trip is paid once for all of them. For the loop only.
 */
final class Drain {
  /** Large enough to spread a script's fixed cost, and small enough to take about a millisecond. */
  static final int PAGE = 256;

  /** The largest entry that a claim takes without having been told of it. */
  static final int USUAL_BYTES = 1 << 20;

  private final DueSet set;
  private final Demand demand;
  private final ArrayDeque<byte[]> candidates;
  private boolean unlisted;
  private int largest = USUAL_BYTES;
  private @Nullable Throwable failure;

  /** Creates it. Given members that are known to be due, it claims those and lists no others. */
  Drain(DueSet set, Demand demand, List<byte[]> known) {
    this.candidates = new ArrayDeque<>(known);
    this.unlisted = known.isEmpty();
    this.set = set;
    this.demand = demand;
  }

  /** A failure comes last, so that it cancels no other claim. */
  Flux<Claimed> claims() {
    return Mono.defer(this::nextShare)
        .repeat(this::hasMore)
        .flatMap(this::claim, Integer.MAX_VALUE)
        .repeat(this::hasMore) // The last claims may have left some of their candidates.
        .concatWith(Mono.defer(() -> failure == null ? Mono.empty() : Mono.error(failure)));
  }

  private boolean hasMore() {
    return (unlisted || !candidates.isEmpty()) && failure == null && !demand.isClosed();
  }

  private Mono<Share> nextShare() {
    if (!candidates.isEmpty()) {
      int most = set.holdsSuspects() ? 1 : Math.min(PAGE, candidates.size());
      return demand.share(new Share(most, largest, set.holdsSuspects()));
    }
    return set.list((int) Math.min(demand.room(), Integer.MAX_VALUE))
        .doOnNext(listing -> {
          candidates.addAll(listing.members());
          unlisted = listing.more();
        })
        .doOnError(error -> failure = error)
        .onErrorComplete()
        .then(Mono.empty());
  }

  private Mono<Claimed> claim(Share share) {
    List<byte[]> page = new ArrayList<>(share.events());
    while (page.size() < share.events() && !candidates.isEmpty()) {
      page.add(candidates.remove());
    }
    return (page.isEmpty() ? Mono.<Claimed>empty() : set.claim(page, share.bytes()))
        .doOnNext(claimed -> review(page, claimed))
        .doOnError(error -> failure = error)
        .onErrorComplete()
        .doOnSuccess(
            claimed -> demand.claimed(share, claimed == null ? List.of() : claimed.events()));
  }

  private void review(List<byte[]> page, Claimed claimed) {
    largest = Math.max(USUAL_BYTES, claimed.tooLarge());
    if (set.yieldsEvents() && claimed.examined() > 0 && claimed.events().isEmpty()) {
      candidates.clear(); // Another instance is ahead in the same list.
    } else {
      page.subList(claimed.examined(), page.size()).reversed().forEach(candidates::addFirst);
    }
  }
}
