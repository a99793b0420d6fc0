package rmqconform;

/** What became of the messages since the last reset. */
public final class Account extends Fields {
  Account(Object parsed) {
    super(parsed);
  }

  /** "pass", "warn" or "fail". */
  public String verdict() {
    return text("verdict");
  }

  /** The verdict, the totals and each finding, in words. */
  public String text() {
    return text("text");
  }

  public long attempted() {
    return number("attempted");
  }

  public long stored() {
    return number("stored");
  }

  public long neverStored() {
    return number("never_stored");
  }

  public long storedTwice() {
    return number("stored_twice");
  }

  public long skipped() {
    return number("skipped");
  }

  public long deadLettered() {
    return number("dead_lettered");
  }

  public long waiting() {
    return number("waiting");
  }
}
