package io.rabbitoutbox.spring.actuator;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.spring.health.HealthReport;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Declares the endpoint where the application has Actuator, whose own rules then decide who reaches it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(Endpoint.class)
public final class EndpointConfiguration {
    private static final String PREFIX = "management.endpoint.outbox.";

    @Bean
    OutboxEndpoint outboxEndpoint(Store store, Control control, HealthReport.Source runtime, Environment environment) {
        Binder binder = Binder.get(environment);
        Show show = binder.bind(PREFIX + "show-payloads", Show.class).orElseGet(() -> Show.NEVER);
        Set<String> roles =
                binder.bind(PREFIX + "roles", Bindable.setOf(String.class)).orElseGet(Set::of);
        return new OutboxEndpoint(store, control, runtime, caller -> show.isShown(caller, roles));
    }
}
