/** Reads and writes that respect cancellation and transactions. Not API. */
@NullMarked
package dev.rekindle.operators.internal;

import org.jspecify.annotations.NullMarked;
