package dev.rekindle;

import java.time.Duration;

/**
 * The expiry work waiting in Redis for one cache.
 *
 * @param backlog events that are due and that no consumer holds
 * @param pending events that a consumer holds, or that wait for their next attempt
 * @param deadLetters parked events
 * @param oldestDueAge how long the oldest event in the backlog has been due; zero without a backlog
 */
public record ExpiryStats(long backlog, long pending, long deadLetters, Duration oldestDueAge) {}
