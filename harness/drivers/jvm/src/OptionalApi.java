package rmqconform;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A public type of the client that some builds lack, or lack members of. Using what is missing
 * throws {@link Unsupported}. Overloads are told apart by their number of parameters.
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

  static OptionalApi named(String name) {
    try {
      return of(Class.forName(name, false, OptionalApi.class.getClassLoader()));
    } catch (ClassNotFoundException absent) {
      return new OptionalApi(name, null);
    }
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
            .filter(candidate -> candidate.getParameterCount() == arguments.length)
            .findFirst()
            .orElseThrow(() -> new Unsupported(name + "." + method));
    try {
      return found.invoke(target, arguments);
    } catch (InvocationTargetException wrapper) {
      if (wrapper.getCause() instanceof Error error) {
        throw error;
      }
      throw (Exception) wrapper.getCause();
    }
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

  Object create(Object... arguments) throws ReflectiveOperationException {
    Class<?>[] types = Arrays.stream(arguments).map(Object::getClass).toArray(Class<?>[]::new);
    return required().getConstructor(types).newInstance(arguments);
  }

  private Class<?> required() {
    if (type == null) {
      throw new Unsupported(name);
    }
    return type;
  }
}
