package io.rabbitoutbox.spring.health;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Actuator's {@code outbox} component on Boot 4, which has the same types in another package. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(HealthIndicator.class)
@ConditionalOnExpression(HealthReport.ENABLED)
public final class Boot4Health {
    @Bean
    @ConditionalOnMissingBean(name = HealthReport.BEAN)
    HealthIndicator outboxHealthIndicator(HealthReport.Source runtime) {
        return () -> {
            HealthReport report = HealthReport.of(runtime);
            return Health.status(report.status()).withDetails(report.details()).build();
        };
    }
}
