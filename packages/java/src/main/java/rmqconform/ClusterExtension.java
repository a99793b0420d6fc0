package rmqconform;

import static org.junit.platform.commons.support.AnnotationSupport.findAnnotation;
import static org.junit.platform.commons.support.AnnotationSupport.findRepeatableAnnotations;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.opentest4j.TestAbortedException;

/** The JUnit 5 extension behind {@link WithCluster}. */
final class ClusterExtension implements BeforeEachCallback, AfterEachCallback, ParameterResolver {
  private static final Namespace NAMESPACE = Namespace.create(ClusterExtension.class);
  private static final String SPRING_EXTENSION =
      "org.springframework.test.context.junit.jupiter.SpringExtension";

  @Override
  public void beforeEach(ExtensionContext test) {
    Cluster cluster = clusterFor(test);
    test.getStore(NAMESPACE).put(test.getUniqueId(), cluster);
    if (TestClusters.usesRunningCluster()) {
      TestClusters.createNames(cluster, annotationOf(annotatedClass(test)));
    }
  }

  @Override
  public void afterEach(ExtensionContext test) {
    // Not clusterFor(), which would start a Spring context again that @DirtiesContext has closed.
    Cluster cluster = test.getStore(NAMESPACE).remove(test.getUniqueId(), Cluster.class);
    if (cluster == null || cluster.isClosed()) {
      return;
    }
    if (test.getExecutionException()
        .filter(e -> !(e instanceof TestAbortedException))
        .isPresent()) {
      System.err.printf(
          "Journal of %s%n%s%n%s%n",
          test.getDisplayName(), cluster.journalText(), cluster.account().text());
    }
    if (isSpringTest(test)
        || annotationOf(annotatedClass(test)).shared()
        || TestClusters.usesRunningCluster()) {
      cluster.reset();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Cluster.class;
  }

  @Override
  public Cluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return clusterFor(context);
  }

  private static Cluster clusterFor(ExtensionContext context) {
    if (isSpringTest(context)) {
      return SpringSupport.clusterOf(context);
    }
    ExtensionContext annotated = annotatedClass(context);
    WithCluster wanted = annotationOf(annotated);
    if (!wanted.shared() && !context.getTestMethod().isPresent()) {
      throw new ParameterResolutionException(
          "each test has its own cluster; to use one here, write @WithCluster(shared = true)");
    }
    ExtensionContext owner = wanted.shared() ? annotated : context;
    return owner
        .getStore(NAMESPACE)
        .getOrComputeIfAbsent(wanted, key -> new OpenCluster(wanted, owner), OpenCluster.class)
        .cluster;
  }

  /** The context, and those of its class and of the classes around a nested one. */
  private static Stream<ExtensionContext> outwards(ExtensionContext context) {
    return Stream.concat(
        Stream.of(context),
        context.getParent().map(ClusterExtension::outwards).orElseGet(Stream::empty));
  }

  private static ExtensionContext annotatedClass(ExtensionContext context) {
    return outwards(context).filter(each -> annotationOf(each) != null).findFirst().get();
  }

  private static WithCluster annotationOf(ExtensionContext context) {
    return findAnnotation(context.getElement(), WithCluster.class).orElse(null);
  }

  private static boolean isSpringTest(ExtensionContext context) {
    return outwards(context)
        .flatMap(each -> findRepeatableAnnotations(each.getElement(), ExtendWith.class).stream())
        .flatMap(annotation -> Arrays.stream(annotation.value()))
        .anyMatch(extension -> extension.getName().equals(SPRING_EXTENSION));
  }

  /**
   * A cluster whose addresses are system properties while it runs. JUnit closes it by one of the
   * two interfaces, depending on its version.
   */
  private static final class OpenCluster implements Store.CloseableResource, AutoCloseable {
    private final Cluster cluster;
    private final Map<String, String> replaced = new HashMap<>();

    OpenCluster(WithCluster wanted, ExtensionContext owner) {
      cluster = TestClusters.open(wanted);
      // Parallel tests would see each other's properties.
      if (!owner
          .getConfigurationParameter("junit.jupiter.execution.parallel.enabled")
          .filter(Boolean::parseBoolean)
          .isPresent()) {
        cluster
            .properties()
            .forEach((name, value) -> replaced.put(name, System.setProperty(name, value)));
      }
    }

    @Override
    public void close() {
      replaced.forEach(
          (name, earlier) -> System.getProperties().compute(name, (key, ours) -> earlier));
      cluster.close();
    }
  }
}
