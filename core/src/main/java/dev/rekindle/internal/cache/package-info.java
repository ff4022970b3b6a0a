/** Assembles the layers into the public caches. Not API. */
@NullMarked
package dev.rekindle.internal.cache;

import org.jspecify.annotations.NullMarked;
