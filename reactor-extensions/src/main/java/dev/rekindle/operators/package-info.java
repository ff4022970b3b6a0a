/** Operators that put a cache into a {@code Mono} or {@code Flux} pipeline. */
@NullMarked
package dev.rekindle.operators;

import org.jspecify.annotations.NullMarked;
