/** Connections, topology, batching and the event loop: all that knows Lettuce. Not API. */
@NullMarked
package dev.rekindle.internal.transport;

import org.jspecify.annotations.NullMarked;
