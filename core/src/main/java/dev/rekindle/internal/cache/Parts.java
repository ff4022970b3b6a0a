package dev.rekindle.internal.cache;

import dev.rekindle.internal.expiry.Sweeps;
import dev.rekindle.internal.loading.Lookups;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.writing.WritePipeline;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * The layers of one cache.
 *
 * @param scheduler where results are emitted, or null for the I/O thread
 * @param closing completes when Rekindle begins to close
 */
record Parts<K, V>(
    String name,
    @Nullable Scheduler scheduler,
    Mono<Void> closing,
    Counters counters,
    Encoding<K, V> encoding,
    ScriptEnvelope envelope,
    Lookups<K, V> lookups,
    WritePipeline writes,
    Sweeps sweeps) {}
