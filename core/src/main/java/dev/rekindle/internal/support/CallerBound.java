package dev.rekindle.internal.support;

/**
 * Marks a loader that can run only while its caller waits, because it needs that caller's thread.
 * It is never used in the background: the one caller that starts a refresh waits for it.
 */
public interface CallerBound {}
