package dev.rekindle.internal.storage;

import org.jspecify.annotations.Nullable;

/**
 * What a key held when it was read.
 *
 * @param now the latest that Redis's clock could show when the reply came
 * @param earliestNow the earliest that it could show
 * @param sentAt the loop's sequence number when the command was sent
 * @param tracked whether Redis will push the key's next change
 */
public record Reading(
    @Nullable Entry entry, long now, long earliestNow, long sentAt, boolean tracked) {}
