package io.rabbitoutbox.spring.health;

import io.rabbitoutbox.SetupException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a wrong set-up with its remedy and without a stack trace. */
public final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
        return new FailureAnalysis(Advice.of(cause), null, cause);
    }
}
