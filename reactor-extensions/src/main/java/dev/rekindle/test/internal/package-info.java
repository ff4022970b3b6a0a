/** Starts and stops throw-away servers. */
@NullMarked
package dev.rekindle.test.internal;

import org.jspecify.annotations.NullMarked;
