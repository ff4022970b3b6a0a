/** Argument checks and counters that every layer uses. Not API. */
@NullMarked
package dev.rekindle.internal.support;

import org.jspecify.annotations.NullMarked;
