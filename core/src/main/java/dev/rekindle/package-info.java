/** Rekindle's public API. Start at {@link dev.rekindle.Rekindle}. */
@NullMarked
package dev.rekindle;

import org.jspecify.annotations.NullMarked;
