/** Sweeping the tiers, and delivering, retrying and parking expiry events. Not API. */
@NullMarked
package dev.rekindle.internal.expiry;

import org.jspecify.annotations.NullMarked;
