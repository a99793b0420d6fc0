package rmqconform;

import java.util.Arrays;
import java.util.function.Supplier;

/** A fault of the driver's, even if the client's code raised its cause. */
final class DriverFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  DriverFault(String message) {
    super(message);
  }

  private DriverFault(RuntimeException cause) {
    super(cause);
  }

  /** Converts one of the client's objects. If a getter throws, the driver misused it. */
  static <T> T converting(Supplier<T> conversion) {
    try {
      return conversion.get();
    } catch (RuntimeException cause) {
      throw new DriverFault(cause);
    }
  }

  /** Whether an error that ended a call says nothing about the client's behaviour. */
  static boolean explains(Throwable error) {
    boolean badClassPath =
        error instanceof LinkageError && !(error instanceof ExceptionInInitializerError);
    return badClassPath || error instanceof OutOfMemoryError || raisedByDriver(error);
  }

  /** Whether the innermost frame outside the JDK is the driver's, or its JSON library's. */
  private static boolean raisedByDriver(Throwable error) {
    return Arrays.stream(error.getStackTrace())
        .filter(frame -> frame.getModuleName() == null)
        .findFirst()
        .map(StackTraceElement::getClassName)
        .filter(name -> name.startsWith("rmqconform.") || name.startsWith("org.json."))
        .isPresent();
  }
}
