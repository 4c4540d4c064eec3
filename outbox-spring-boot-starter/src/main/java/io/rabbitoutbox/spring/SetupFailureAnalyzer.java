package io.rabbitoutbox.spring;

import io.rabbitoutbox.SetupException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a wrong set-up without a stack trace, and with properties where the library's remedy names a Java method. */
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
        String description = String.valueOf(cause.getMessage())
                .replace("Call JdbcStore.migrate()", "Set outbox.migrate to true")
                .replace("use verifyOnly()", "set outbox.amqp.verify-only")
                .replace(
                        "For the default virtual host, leave the URI's path out",
                        "Check spring.rabbitmq.virtual-host, and the path in spring.rabbitmq.addresses");
        return new FailureAnalysis(description, null, cause);
    }
}
