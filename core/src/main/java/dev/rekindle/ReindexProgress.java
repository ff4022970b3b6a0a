package dev.rekindle;

/**
 * Running totals of {@link ReactiveCache#reindex()}.
 *
 * @param scanned keys and index records looked at
 * @param filed entries added to their tier
 * @param dropped index records removed because no entry matched them
 */
public record ReindexProgress(long scanned, long filed, long dropped) {}
