/** The cells, and the targets that their results are held to. */
@NullMarked
package dev.rekindle.bench.plan;

import org.jspecify.annotations.NullMarked;
