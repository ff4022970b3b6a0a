package dev.rekindle.bench.work;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;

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
    long loopCpu = loopCpuNanos();
    long cpu = SYSTEM.getProcessCpuTime();
    long start = System.nanoTime();
    double operations = work.call();
    long nanos = System.nanoTime() - start;
    return Map.of(
        Metric.RATE, operations * 1e9 / nanos,
        Metric.CLIENT_CPU, (SYSTEM.getProcessCpuTime() - cpu) / 1e3 / operations,
        Metric.ALLOCATED, (THREADS.getTotalThreadAllocatedBytes() - allocated) / operations,
        Metric.LOOP_CPU, (loopCpuNanos() - loopCpu) / 1e3 / operations,
        Metric.REDIS_CPU, (servers.cpuMicros() - redisCpu) / operations);
  }

  private static long loopCpuNanos() {
    return Arrays.stream(THREADS.getThreadInfo(THREADS.getAllThreadIds()))
        .filter(thread -> thread != null && thread.getThreadName().startsWith("rekindle-io"))
        .mapToLong(thread -> THREADS.getThreadCpuTime(thread.getThreadId()))
        .sum();
  }
}
