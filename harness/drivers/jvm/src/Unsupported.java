package rmqconform;

/** The build under test has no API for what the harness asked. */
final class Unsupported extends RuntimeException {
  private static final long serialVersionUID = 1;

  Unsupported(String missing) {
    this("this build has no API for ", missing);
  }

  private Unsupported(String prefix, String reason) {
    super(prefix + reason);
  }

  static Unsupported withReason(String reason) {
    return new Unsupported("", reason);
  }
}
