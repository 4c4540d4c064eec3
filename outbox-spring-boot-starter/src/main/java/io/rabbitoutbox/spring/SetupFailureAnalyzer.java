package io.rabbitoutbox.spring;

import io.rabbitoutbox.SetupException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a wrong set-up without a stack trace, and with properties where the library's remedy names a Java method. */
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> {
    /** Names from users stand in quotes, and a remedy comes after the last of them. */
    private static final String IN_REMEDY = "(?=[^']*$)";

    @Override
    protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
        String message = String.valueOf(cause.getMessage());
        String description = message.replaceFirst(
                        "Call JdbcStore\\.migrate\\(\\)" + IN_REMEDY, "Set outbox.migrate to true")
                .replaceFirst("use verifyOnly\\(\\)" + IN_REMEDY, "set outbox.amqp.verify-only")
                .replaceFirst(
                        "For the default virtual host, leave the URI's path out" + IN_REMEDY,
                        "Check spring.rabbitmq.virtual-host, and the path in spring.rabbitmq.addresses");
        return new FailureAnalysis(description, null, cause);
    }
}
