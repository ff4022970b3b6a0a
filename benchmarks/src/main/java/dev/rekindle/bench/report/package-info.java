/** Saved results, and the tables and chart made from them. */
@NullMarked
package dev.rekindle.bench.report;

import org.jspecify.annotations.NullMarked;
