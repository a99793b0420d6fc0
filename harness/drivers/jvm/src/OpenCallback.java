package rmqconform;

import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;

/** A callback that waits for its answer. Its thread runs the calls that are made inside it. */
final class OpenCallback {
  private final ConcurrentLinkedQueue<Runnable> work = new ConcurrentLinkedQueue<>();
  private final Semaphore queued = new Semaphore(0);
  private final Fields answerAfterExit;
  private Fields answer;

  OpenCallback(Fields answerAfterExit) {
    this.answerAfterExit = answerAfterExit;
  }

  void run(Runnable call) {
    work.add(call);
    queued.release();
  }

  void finish(Fields given) {
    run(() -> answer = given);
  }

  void abandon() {
    finish(answerAfterExit);
  }

  /** An interrupt does not end the wait, and stays set for the client to see. */
  Fields await() {
    while (answer == null) {
      queued.acquireUninterruptibly();
      work.remove().run();
    }
    return answer;
  }
}
