/** Puts and invalidations, and the repair of those that failed. Not API. */
@NullMarked
package dev.rekindle.internal.writing;

import org.jspecify.annotations.NullMarked;
