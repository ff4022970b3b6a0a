/** What is measured. This code runs in the contender's JVM. */
@NullMarked
package dev.rekindle.bench.work;

import org.jspecify.annotations.NullMarked;
