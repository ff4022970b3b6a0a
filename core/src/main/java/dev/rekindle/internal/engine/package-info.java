/** The event loop, the clock, admission, and the hand-off to user code. Not API. */
@NullMarked
package dev.rekindle.internal.engine;

import org.jspecify.annotations.NullMarked;
