/** The benchmark command, and the JVMs that it drives. */
@NullMarked
package dev.rekindle.bench;

import org.jspecify.annotations.NullMarked;
