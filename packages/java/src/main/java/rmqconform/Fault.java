package rmqconform;

import static java.util.Collections.singletonMap;

/** A fault rule that a cluster has. */
public final class Fault {
  private final Cluster cluster;
  private final String id;

  Fault(Cluster cluster, String id) {
    this.cluster = cluster;
    this.id = id;
  }

  public String id() {
    return id;
  }

  /** How often the rule has acted. */
  public long hits() {
    return new Fields(cluster.get("/faults/%s", id)).number("hits");
  }

  /** Waits up to 30 s until the rule has acted. */
  public void await() {
    cluster.await(Requests.all().where("faults", id));
  }

  /** Stops the rule from acting. */
  public void lift() {
    cluster.command("lift", singletonMap("id", id));
  }

  /** Lets the requests go on that the rule holds or delays. */
  public void release() {
    cluster.command("release", singletonMap("id", id));
  }
}
