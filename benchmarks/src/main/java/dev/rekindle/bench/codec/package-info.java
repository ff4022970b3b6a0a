/** The codecs alone, without Redis. */
@NullMarked
package dev.rekindle.bench.codec;

import org.jspecify.annotations.NullMarked;
