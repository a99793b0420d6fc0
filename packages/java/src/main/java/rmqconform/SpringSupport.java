package rmqconform;

import java.util.HashMap;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/**
 * Starts a cluster with each application context. Spring reuses a context across test classes, so
 * the cluster must live as long as the context does. Only Spring tests load this class.
 */
final class SpringSupport implements ContextCustomizerFactory {
  private static final String NAME = "rmqconformCluster";

  static Cluster clusterOf(ExtensionContext test) {
    return SpringExtension.getApplicationContext(test).getBean(NAME, Cluster.class);
  }

  @Override
  public ContextCustomizer createContextCustomizer(
      Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
    for (Class<?> type = testClass; type != null; type = type.getEnclosingClass()) {
      WithCluster wanted = AnnotatedElementUtils.findMergedAnnotation(type, WithCluster.class);
      if (wanted != null) {
        return new Customizer(wanted);
      }
    }
    return null;
  }

  /** Test classes share a context only if their customizers are equal. */
  private static final class Customizer implements ContextCustomizer {
    private final WithCluster wanted;

    Customizer(WithCluster wanted) {
      this.wanted = wanted;
    }

    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
      Cluster cluster = TestClusters.open(wanted);
      context
          .getEnvironment()
          .getPropertySources()
          .addFirst(new MapPropertySource(NAME, new HashMap<>(cluster.properties())));
      DefaultSingletonBeanRegistry beans = (DefaultSingletonBeanRegistry) context.getBeanFactory();
      beans.registerSingleton(NAME, cluster);
      // The first bean is destroyed last, so the application's clients can still say goodbye.
      beans.registerDisposableBean(NAME, cluster::close);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Customizer && wanted.equals(((Customizer) other).wanted);
    }

    @Override
    public int hashCode() {
      return wanted.hashCode();
    }
  }
}
