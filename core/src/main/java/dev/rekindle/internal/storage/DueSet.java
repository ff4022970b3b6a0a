package dev.rekindle.internal.storage;

import java.util.List;
import reactor.core.publisher.Mono;

/**
 * One partition's sorted set of things that come due, as one consumer sees it. For the loop only,
 * on which its publishers emit.
 */
public interface DueSet {
  /**
   * A member that a look found.
   *
   * @param untilDueMicros how long until Redis's clock has surely reached its time
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Member(byte[] name, long untilDueMicros) {}

  /**
   * What a look at the set found.
   *
   * @param first its first members, earliest first
   * @param more whether it may have others
   * @param untilNews how many milliseconds it may go without another look, unless Redis pushes a
   *     change
   */
  record Peek(List<Member> first, boolean more, long untilNews) {}

  /**
   * Members that were due.
   *
   * @param more whether others were too
   */
  record Listing(List<byte[]> members, boolean more) {}

  /**
   * What a claim took.
   *
   * @param examined how many of the candidates it looked at
   * @param tooLarge the size of the entry at which it stopped, or zero
   * @param now Redis's time
   */
  record Claimed(List<Event> events, int examined, int tooLarge, long now) {}

  String redisKey();

  /** Returns whether its events are suspected of killing their consumers. */
  default boolean holdsSuspects() {
    return false;
  }

  /** Returns whether claiming a member that is still there makes an event of it. */
  boolean yieldsEvents();

  /** Returns the Redis keys of the sets to which a claim of this one can add due members. */
  default List<String> feeds() {
    return List.of();
  }

  /** Reads its first member. One that is asked to look ahead may read more. */
  Mono<Peek> peek(boolean ahead);

  /** Lists due members, those first that no other consumer has been handed. */
  Mono<Listing> list(int wanted);

  /** Takes those candidates that are still due, and stops at an entry of over so many bytes. */
  Mono<Claimed> claim(List<byte[]> candidates, int largest);
}
