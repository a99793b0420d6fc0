package rmqconform;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The rmqconform program inside this jar. {@code java -jar} runs it. */
public final class Program {
  private static Path unpacked;

  private Program() {}

  /** RMQCONFORM_PROGRAM, or else the jar's program, in a temporary folder until the JVM exits. */
  public static synchronized String path() throws IOException {
    String named = System.getenv("RMQCONFORM_PROGRAM");
    if (named != null && !named.isEmpty()) {
      return named;
    }
    if (unpacked == null) {
      unpacked = unpack();
    }
    return unpacked.toString();
  }

  private static Path unpack() throws IOException {
    String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
    String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + processor;
    try (InputStream packed = Program.class.getResourceAsStream(platform + "/rmqconform")) {
      if (packed == null) {
        throw new IOException(
            "this jar has no rmqconform program for "
                + platform
                + "; run the cluster in a container, and set RMQCONFORM_CONTROL to its URL");
      }
      File folder = Files.createTempDirectory("rmqconform").toFile();
      File program = new File(folder, "rmqconform");
      folder.deleteOnExit();
      program.deleteOnExit();
      Files.copy(packed, program.toPath());
      if (!program.setExecutable(true) || !program.canExecute()) {
        throw new IOException(
            "programs cannot run from " + folder + "; set java.io.tmpdir or RMQCONFORM_PROGRAM");
      }
      return program.toPath();
    }
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(Arrays.asList(arguments));
    command.add(0, path());
    Process process = new ProcessBuilder(command).inheritIO().start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
    System.exit(process.waitFor());
  }
}
