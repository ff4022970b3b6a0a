package dev.rekindle.bench.codec;

import dev.rekindle.bench.codec.CodecBench.Format;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link CodecBench}, and prints each format's speed as a multiple of the JSON codec's. */
public final class CodecRatios {
  private static final int JVMS = 3;
  private static final TimeValue ITERATION = TimeValue.milliseconds(300);

  private final Collection<RunResult> results;

  private CodecRatios(Collection<RunResult> results) {
    this.results = results;
  }

  public static void measure() throws RunnerException {
    new CodecRatios(
            new Runner(
                    new OptionsBuilder()
                        .include(CodecBench.class.getName())
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MICROSECONDS)
                        .forks(JVMS)
                        .warmupIterations(6)
                        .warmupTime(ITERATION)
                        .measurementIterations(1)
                        .measurementTime(ITERATION)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .run())
        .print();
  }

  private void print() {
    System.out.println("| Value | Work | JSON | Ordinary cache | `ExpiringCache` |");
    System.out.println("|---|---|---|---|---|");
    for (SampleValue sample : SampleValue.values()) {
      for (String work : List.of("decode", "encode")) {
        double[] json = micros(sample, work, Format.JSON);
        System.out.printf(
            Locale.ROOT,
            "| %s | %s | %.2f µs | %s | %s |%n",
            sample.title,
            work,
            json[JVMS / 2],
            ratio(json, micros(sample, work, Format.ORDINARY)),
            ratio(json, micros(sample, work, Format.EXPIRING)));
      }
    }
  }

  /** Returns each JVM's time, the shortest first. */
  private double[] micros(SampleValue sample, String work, Format format) {
    return results.stream()
        .filter(result -> result.getParams().getBenchmark().endsWith(work))
        .filter(result -> result.getParams().getParam("sample").equals(sample.name()))
        .filter(result -> result.getParams().getParam("format").equals(format.name()))
        .flatMap(result -> result.getBenchmarkResults().stream())
        .mapToDouble(jvm -> jvm.getPrimaryResult().getScore())
        .sorted()
        .toArray();
  }

  /** The ratio of the medians, and those of the least and the most favourable pair of JVMs. */
  private static String ratio(double[] json, double[] other) {
    return String.format(
        Locale.ROOT,
        "%.2f µs, %.2fx (%.2f to %.2f)",
        other[JVMS / 2],
        json[JVMS / 2] / other[JVMS / 2],
        json[0] / other[JVMS - 1],
        json[JVMS - 1] / other[0]);
  }
}
