package rmqconform;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test of this class a fake RocketMQ cluster, as a parameter of the type {@link
 * Cluster}. In a Spring test, the application's RocketMQ properties point at it. A failed test
 * prints the cluster's journal.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ExtendWith(ClusterExtension.class)
public @interface WithCluster {
  /** Each is NAME or NAME:TYPE, such as "Payments:fifo". */
  String[] topics() default {};

  /** Each is NAME or NAME:fifo. Other consumer groups are created at first use. */
  String[] groups() default {};

  /** Shortens retry delays, polls and transaction checks to a second or less. */
  boolean quick() default false;

  /** Any other flags of {@code rmqconform serve}, such as "--server=4.9". */
  String[] flags() default {};

  /**
   * Whether the tests share one cluster, which is reset after each. That lets clients from a {@code
   * BeforeAll} method stay connected. Spring tests always share their application's cluster.
   */
  boolean shared() default false;
}
