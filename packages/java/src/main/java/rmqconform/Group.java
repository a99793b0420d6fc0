package rmqconform;

import java.util.List;

/** A consumer group, and how far it has come. */
public final class Group extends Fields {
  Group(Object parsed) {
    super(parsed);
  }

  /** Their client ids. */
  public List<String> members() {
    return texts("members");
  }

  public List<String> topics() {
    return texts("topics");
  }

  public long lag() {
    return number("lag");
  }

  public long unacked() {
    return number("unacked");
  }

  public long retrying() {
    return number("retrying");
  }

  public long deadLetters() {
    return number("dead_letters");
  }
}
