/** Meters and an observation of loads. Needs Micrometer. */
@NullMarked
package dev.rekindle.micrometer;

import org.jspecify.annotations.NullMarked;
