package rmqconform;

/** The build under test has no API for what the harness asked. */
final class Unsupported extends RuntimeException {
  private static final long serialVersionUID = 1;

  Unsupported(String missing) {
    super("this build has no API for " + missing);
  }
}
