package io.rabbitoutbox.spring;

import static io.rabbitoutbox.spring.OutboxProperties.ifSet;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.amqp.Rabbit;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The real broker, unless the application or a test supplies another. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnMissingBean(Broker.class)
final class RabbitConfiguration {
    @Bean
    Rabbit outboxBroker(OutboxProperties properties, ApplicationContext context) {
        Rabbit.Builder builder = RabbitSettings.builder(context);
        ifSet(context.getEnvironment().getProperty("spring.application.name"), builder::connectionName);
        ifSet(properties.amqp().confirmTimeout(), builder::confirmTimeout);
        if (properties.amqp().verifyOnly()) {
            builder.verifyOnly();
        }
        if (properties.amqp().certificateLogin()) {
            builder.certificateLogin();
        }
        return RabbitClientBeans.build(builder, context);
    }
}
