package io.rabbitoutbox.spring.broker;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.impl.CredentialsProvider;
import com.rabbitmq.client.impl.CredentialsRefreshService;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Applies the beans by which an application adjusts Boot's RabbitMQ client to our connections too. */
public final class RabbitClientBeans {
    /** The interface is in another package in each of Boot 3.5, 4.0 and 4.2. */
    private static final List<String> CUSTOMIZERS = Stream.of(
                    "autoconfigure.amqp", "amqp.autoconfigure", "rabbitmq.autoconfigure")
            .map(part -> "org.springframework.boot." + part + ".ConnectionFactoryCustomizer")
            .toList();

    private RabbitClientBeans() {}

    public static Rabbit build(Rabbit.Builder builder, ApplicationContext context) {
        context.getBeanProvider(CredentialsProvider.class).ifAvailable(builder::credentialsProvider);
        context.getBeanProvider(CredentialsRefreshService.class).ifAvailable(builder::credentialsRefreshService);
        // This first build reports mistakes in the properties, so that they are not blamed on a customizer.
        Rabbit plain = builder.build();
        for (String name : CUSTOMIZERS) {
            if (ClassUtils.isPresent(name, context.getClassLoader())) {
                Class<?> type = ClassUtils.resolveClassName(name, context.getClassLoader());
                String[] beans = BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, type);
                if (beans.length > 0) {
                    plain.close();
                    return customized(builder, context, type, List.of(beans));
                }
            }
        }
        return plain;
    }

    private static Rabbit customized(
            Rabbit.Builder builder, ApplicationContext context, Class<?> type, List<String> names) {
        Method customize = ClassUtils.getMethod(type, "customize", ConnectionFactory.class);
        context.getBeanProvider(type)
                .orderedStream()
                .forEach(bean -> builder.customizeConnectionFactory(
                        factory -> ReflectionUtils.invokeMethod(customize, bean, factory)));
        try {
            return builder.build();
        } catch (IllegalArgumentException e) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    "The outbox cannot apply the ConnectionFactoryCustomizer beans " + names + ". " + e.getMessage(),
                    "Set the address and TLS in spring.rabbitmq.*. To keep a customizer for Spring AMQP alone, declare"
                            + " a Rabbit bean of your own.");
        }
    }
}
