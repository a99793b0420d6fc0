import java.util.Arrays;
import java.util.Locale;
import rmqconform.Cluster;

/** Measures what cluster_cost.py does. */
final class ClusterCost {
  private ClusterCost() {}

  public static void main(String[] arguments) {
    double[] times = new double[200];
    for (int round = 0; round < times.length; round++) {
      long began = System.nanoTime();
      try (Cluster cluster = Cluster.start("--topic", "Orders")) {
        cluster.assertAccount();
      }
      times[round] = (System.nanoTime() - began) / 1e6;
    }
    double first = times[0];
    Arrays.sort(times);
    System.out.printf(Locale.ROOT, "%.1f %.1f %.1f%n", first, times[100], times[190]);
  }
}
