/** The default encodings of keys and values. Not API. */
@NullMarked
package dev.rekindle.internal.codec;

import org.jspecify.annotations.NullMarked;
