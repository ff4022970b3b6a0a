/** Keys as text that is the same on every JVM, and back. Not API. */
@NullMarked
package dev.rekindle.internal.keys;

import org.jspecify.annotations.NullMarked;
