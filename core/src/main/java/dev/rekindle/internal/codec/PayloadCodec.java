package dev.rekindle.internal.codec;

import dev.rekindle.Codec;

/**
 * A codec as a cache uses it. Unlike a user's, it keeps no array: it leaves the bytes that it is
 * given as they are, and shares them with no value.
 */
public interface PayloadCodec<V> extends Codec<V> {}
