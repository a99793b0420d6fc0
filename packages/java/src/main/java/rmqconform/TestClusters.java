package rmqconform;

import static java.util.Collections.singletonMap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Makes the cluster that a {@link WithCluster} describes. */
final class TestClusters {
  /**
   * Under {@code rmqconform exec}, the tests take turns on its cluster, so that it can add faults
   * and judge the traffic.
   */
  private static final String RUNNING = System.getenv().getOrDefault("RMQCONFORM_CONTROL", "");

  private TestClusters() {}

  static boolean usesRunningCluster() {
    return !RUNNING.isEmpty();
  }

  static Cluster open(WithCluster wanted) {
    if (usesRunningCluster()) {
      Cluster cluster = Cluster.connect(RUNNING);
      createNames(cluster, wanted);
      return cluster;
    }
    List<String> flags = new ArrayList<>(Arrays.asList(wanted.flags()));
    Arrays.stream(wanted.topics()).forEach(topic -> flags.add("--topic=" + topic));
    Arrays.stream(wanted.groups()).forEach(group -> flags.add("--group=" + group));
    if (wanted.quick()) {
      flags.add("--quick");
    }
    return Cluster.start(flags.toArray(new String[0]));
  }

  /** For a cluster that was started without these topics and groups. A reset removes them. */
  static void createNames(Cluster cluster, WithCluster wanted) {
    for (String topic : wanted.topics()) {
      String[] parts = topic.split(":", 2);
      Map<String, Object> arguments = new LinkedHashMap<>(singletonMap("name", parts[0]));
      if (parts.length > 1) {
        arguments.put("type", parts[1].toLowerCase(Locale.ROOT));
      }
      cluster.command("topic", arguments);
    }
    for (String group : wanted.groups()) {
      String[] parts = group.split(":", 2);
      Map<String, Object> arguments = new LinkedHashMap<>(singletonMap("name", parts[0]));
      if (parts.length > 1) {
        arguments.put("fifo", true);
      }
      cluster.command("group", arguments);
    }
  }
}
