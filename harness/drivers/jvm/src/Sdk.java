package rmqconform;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** One client library, as the shared code sees it. */
interface Sdk {
  /** The name that {@code --client} takes. */
  String name();

  /** The Maven module whose version the greeting reports. */
  String module();

  /** The capabilities of every build that the driver compiles against. */
  List<String> fixedCapabilities();

  /** The other capabilities, each with whether this build has it. */
  Map<String, Boolean> probedCapabilities();

  default Set<String> capabilities() {
    Set<String> names = new TreeSet<>(fixedCapabilities());
    probedCapabilities().entrySet().stream()
        .filter(Map.Entry::getValue)
        .forEach(probe -> names.add(probe.getKey()));
    return names;
  }

  /** Builds and starts the client that a {@code start} call describes. */
  Client start(Fields request, Callbacks callbacks) throws Exception;

  /** The numeric code of this error alone, not of its causes. */
  Optional<Integer> code(Throwable error);
}
