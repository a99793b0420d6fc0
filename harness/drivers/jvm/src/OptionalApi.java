package rmqconform;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/**
 * A public type of the client that some builds lack, or lack members of. Using what is missing
 * throws {@link Unsupported}. The arguments choose among overloads.
 */
final class OptionalApi {
  private final String name;
  private final Class<?> type;
  private final List<Method> methods;

  private OptionalApi(String name, Class<?> type) {
    this.name = name.substring(name.lastIndexOf('.') + 1);
    this.type = type;
    this.methods = type == null ? List.of() : List.of(type.getMethods());
  }

  static OptionalApi of(Class<?> type) {
    return new OptionalApi(type.getName(), type);
  }

  /** The first of these types that the build has. Some types moved to another package. */
  static OptionalApi named(String... names) {
    for (String name : names) {
      try {
        return of(Class.forName(name, false, OptionalApi.class.getClassLoader()));
      } catch (ClassNotFoundException absent) {
        continue;
      }
    }
    return new OptionalApi(names[0], null);
  }

  boolean exists() {
    return type != null;
  }

  boolean has(String method) {
    return methods.stream().anyMatch(candidate -> candidate.getName().equals(method));
  }

  /** Calls a method; the target of a static one is null. */
  Object call(Object target, String method, Object... arguments) throws Exception {
    Method found =
        methods.stream()
            .filter(candidate -> candidate.getName().equals(method))
            .filter(candidate -> accepts(candidate, arguments))
            .findFirst()
            .orElseThrow(() -> new Unsupported(name + "." + method));
    return unwrapped(() -> found.invoke(target, arguments));
  }

  /** What a getter returns, out of its Optional. Null without a value, or without the getter. */
  Object read(Object target, String getter) {
    if (!has(getter)) {
      return null;
    }
    try {
      Object value = call(target, getter);
      return value instanceof Optional<?> optional ? optional.orElse(null) : value;
    } catch (Exception error) {
      throw new IllegalStateException(name + "." + getter + " failed", error);
    }
  }

  Object constant(String field) throws ReflectiveOperationException {
    return required().getField(field).get(null);
  }

  Object create(Object... arguments) throws Exception {
    Constructor<?> found =
        Arrays.stream(required().getConstructors())
            .filter(candidate -> accepts(candidate, arguments))
            .findFirst()
            .orElseThrow(() -> new Unsupported("constructing a " + name + " with these options"));
    return unwrapped(() -> found.newInstance(arguments));
  }

  private static boolean accepts(Executable candidate, Object[] arguments) {
    Class<?>[] types = candidate.getParameterTypes();
    return types.length == arguments.length
        && IntStream.range(0, types.length).allMatch(at -> fits(arguments[at], types[at]));
  }

  private static boolean fits(Object argument, Class<?> type) {
    if (type.isPrimitive()) {
      return argument instanceof Number || argument instanceof Boolean;
    }
    return argument == null || type.isInstance(argument);
  }

  /** Throws what the client threw, without the wrapper that reflection adds. */
  private static Object unwrapped(Callable<Object> invocation) throws Exception {
    try {
      return invocation.call();
    } catch (InvocationTargetException wrapper) {
      if (wrapper.getCause() instanceof Error error) {
        throw error;
      }
      throw (Exception) wrapper.getCause();
    }
  }

  private Class<?> required() {
    if (type == null) {
      throw new Unsupported(name);
    }
    return type;
  }
}
