/** Rekindle and its peers, each behind the same few interfaces. */
@NullMarked
package dev.rekindle.bench.peers;

import org.jspecify.annotations.NullMarked;
