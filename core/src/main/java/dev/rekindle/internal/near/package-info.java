/** Decoded values kept in the JVM. Not API. */
@NullMarked
package dev.rekindle.internal.near;

import org.jspecify.annotations.NullMarked;
