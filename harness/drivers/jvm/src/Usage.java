package rmqconform;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.json.JSONObject;

/** The call {@code usage}. */
final class Usage {
  /** The names that Linux shows for the compiler's and the collector's threads. */
  private static final Pattern JVM_THREAD =
      Pattern.compile("\\((C[12] Compiler|Sweeper|VM Thread|VM Periodic|GC Thread|G1 )");

  private static final int MILLIS_PER_TICK = 10;

  /** The serial collector leaves some garbage in place, except in every fourth collection. */
  private static final int COLLECTIONS = 4;

  /** By thread id. It keeps the compiler threads that have ended. */
  private final Map<String, Long> jvmTicks = new HashMap<>();

  private long cpuMillis;

  synchronized JSONObject measure(boolean collect) throws InterruptedException, IOException {
    WarmUp.awaitEnd();
    Runtime runtime = Runtime.getRuntime();
    long heapBytes = collect ? liveHeap() : runtime.totalMemory() - runtime.freeMemory();
    List<Thread> threads = clientThreads();
    JSONObject figures = new JSONObject().put("heap_bytes", heapBytes).put("tasks", threads.size());
    if (collect) {
      figures.put("origins", threads.stream().collect(groupingBy(Usage::poolName, counting())));
    }
    return figures.put("cpu_ms", cpuMillis());
  }

  private static List<Thread> clientThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !(thread instanceof DriverThread))
        .toList();
  }

  /** A group's name or a number follows the name of the pool. */
  private static String poolName(Thread thread) {
    return thread.getName().replaceFirst("-?[_\\d].*", "");
  }

  private static long liveHeap() {
    long least = Long.MAX_VALUE;
    for (int round = 0; round < COLLECTIONS; round++) {
      System.gc();
      long used =
          ManagementFactory.getMemoryPoolMXBeans().stream()
              .filter(pool -> pool.getType() == MemoryType.HEAP)
              .mapToLong(pool -> pool.getCollectionUsage().getUsed())
              .sum();
      least = Math.min(least, used);
      // Netty's buffer caches are garbage only after their finalizers have run.
      System.runFinalization();
    }
    return least;
  }

  private long cpuMillis() throws IOException {
    for (File thread : new File("/proc/self/task").listFiles()) {
      String status;
      try {
        status = readStatus(thread.toPath());
      } catch (IOException threadEnded) {
        continue;
      }
      if (JVM_THREAD.matcher(status).find()) {
        jvmTicks.put(thread.getName(), ticks(status));
      }
    }
    long others = jvmTicks.values().stream().mapToLong(Long::longValue).sum();
    // Each figure is rounded down to a tick, so their difference can fall a little.
    long ticks = ticks(readStatus(Path.of("/proc/self"))) - others;
    cpuMillis = Math.max(cpuMillis, ticks * MILLIS_PER_TICK);
    return cpuMillis;
  }

  private static String readStatus(Path task) throws IOException {
    return Files.readString(task.resolve("stat"), StandardCharsets.ISO_8859_1);
  }

  /** User and system time are the 12th and 13th fields after the name. */
  private static long ticks(String status) {
    String[] fields = status.substring(status.lastIndexOf(')') + 2).split(" ");
    return Long.parseLong(fields[11]) + Long.parseLong(fields[12]);
  }
}
