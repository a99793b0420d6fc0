package rmqconform;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * A thread of the driver's own, which {@code usage} does not count. It is no daemon, because the
 * threads that the client starts from it would inherit that.
 */
final class DriverThread extends Thread {
  DriverThread(Runnable work) {
    super(work, "rmqconform");
    setDaemon(false);
  }

  /** Runs the work on several threads, which it numbers from 0, and waits for them. */
  static void runEach(Executor executor, int count, IntConsumer work) {
    List<CompletableFuture<Void>> running =
        IntStream.range(0, count)
            .mapToObj(thread -> CompletableFuture.runAsync(() -> work.accept(thread), executor))
            .toList();
    try {
      running.forEach(CompletableFuture::join);
    } catch (CompletionException wrapper) {
      throw wrapper.getCause() instanceof RuntimeException cause ? cause : wrapper;
    }
  }
}
