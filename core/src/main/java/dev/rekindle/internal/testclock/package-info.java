/** What the test support needs from inside: a clock that it can move. */
@NullMarked
package dev.rekindle.internal.testclock;

import org.jspecify.annotations.NullMarked;
