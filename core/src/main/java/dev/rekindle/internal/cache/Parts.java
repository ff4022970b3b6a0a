package dev.rekindle.internal.cache;

import dev.rekindle.CacheAdmin;
import dev.rekindle.LoadInterceptor;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.expiry.Sweeps;
import dev.rekindle.internal.loading.GetPipeline;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.writing.Updater;
import dev.rekindle.internal.writing.WritePipeline;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;

/**
 * The layers of one cache.
 *
 * @param scheduler where the user wants results emitted, if anywhere
 */
record Parts<K, V>(
    String name,
    @Nullable Scheduler scheduler,
    ThreadHandoff handoff,
    CacheLifetime lifetime,
    Consumer<RedisCache<?, ?>> release,
    Counters counters,
    List<LoadInterceptor> interceptors,
    Encoding<K, V> encoding,
    ScriptEnvelope envelope,
    GetPipeline<K, V> gets,
    WritePipeline writes,
    Updater<K, V> updater,
    CacheAdmin<K> admin,
    Sweeps sweeps) {}
