package rmqconform;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A running {@code rmqconform serve}. It stops when its input closes, so at the latest with the
 * JVM.
 */
final class ServeProcess {
  private final Process process;
  private final BufferedReader output;
  private final String control;

  ServeProcess(List<String> flags) {
    try {
      List<String> command = new ArrayList<>(Arrays.asList(Program.path(), "serve"));
      command.addAll(Arrays.asList("--free-ports", "--until-stdin-closes", "--whole-account"));
      command.addAll(flags);
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
      output = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
      control = awaitAddresses().text("control");
    } catch (IOException error) {
      throw new ClusterException("the cluster did not start: " + error.getMessage(), error);
    }
  }

  private Fields awaitAddresses() throws IOException {
    StringBuilder notes = new StringBuilder();
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.startsWith("{")) {
        System.err.print(notes);
        return new Fields(ControlApi.parse(line));
      }
      notes.append(line).append('\n');
    }
    throw new IOException(notes.toString().trim());
  }

  String control() {
    return control;
  }

  void stop() {
    try {
      process.getOutputStream().close();
      // The output ends when the process does.
      output.lines().forEach(System.err::println);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
