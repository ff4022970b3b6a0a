package dev.rekindle.bench.work;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/** Measures the speed of some work, and what each of its operations cost this JVM and Redis. */
final class Meter {
  private static final ThreadMXBean THREADS =
      ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private Meter() {}

  /** Runs work that returns its number of operations. */
  static Map<Metric, Double> measure(Servers servers, Callable<Long> work) throws Exception {
    double redisCpu = servers.cpuMicros();
    long allocated = THREADS.getTotalThreadAllocatedBytes();
    Map<Long, Long> ioCpu = ioCpuNanos();
    long cpu = SYSTEM.getProcessCpuTime();
    long start = System.nanoTime();
    double operations = work.call();
    long nanos = System.nanoTime() - start;
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    figures.put(Metric.RATE, operations * 1e9 / nanos);
    figures.put(Metric.CLIENT_CPU, (SYSTEM.getProcessCpuTime() - cpu) / 1e3 / operations);
    figures.put(
        Metric.ALLOCATED, (THREADS.getTotalThreadAllocatedBytes() - allocated) / operations);
    Map<Long, Long> ioCpuAfter = ioCpuNanos();
    // The time of a thread that has ended is no longer known.
    if (ioCpuAfter.keySet().equals(ioCpu.keySet())) {
      figures.put(Metric.LOOP_CPU, (sum(ioCpuAfter) - sum(ioCpu)) / 1e3 / operations);
    }
    figures.put(Metric.REDIS_CPU, (servers.cpuMicros() - redisCpu) / operations);
    return figures;
  }

  /** Returns the time of each of Rekindle's I/O threads, by its id. */
  private static Map<Long, Long> ioCpuNanos() {
    return Arrays.stream(THREADS.getThreadInfo(THREADS.getAllThreadIds()))
        .filter(thread -> thread != null && thread.getThreadName().startsWith("rekindle-io"))
        .map(ThreadInfo::getThreadId)
        .collect(Collectors.toMap(id -> id, THREADS::getThreadCpuTime));
  }

  private static long sum(Map<Long, Long> times) {
    return times.values().stream().mapToLong(Long::longValue).sum();
  }
}
