/** The read path: near cache, read, judgement, lease, load, commit. Not API. */
@NullMarked
package dev.rekindle.internal.loading;

import org.jspecify.annotations.NullMarked;
