package io.rabbitoutbox.sidecar.text;

import io.rabbitoutbox.runtime.Errors;
import java.util.Map;
import java.util.regex.Pattern;

/** Rewords the library's remedies, which name Java methods, for someone who has only this jar. */
public final class Advice {
    private static final Map<Pattern, String> REWORDED = Map.of(
            inRemedy("Call JdbcStore\\.migrate\\(\\)"),
            "Run the migrate command",
            inRemedy("run the SQL of JdbcStore\\.schemaSql\\(\\)"),
            "apply the SQL that migrate --print shows",
            inRemedy("run the SQL of JdbcStore\\.upgradeSql\\(\\)"),
            "apply the SQL that migrate --print --from REVISION shows; the tables of 0.1.0 have revision 1",
            inRemedy("existing\\(\\.\\.\\.\\)"),
            "type: existing",
            inRemedy("verifyOnly\\(\\)"),
            "amqp.verify-only");

    private Advice() {}

    public static String of(Throwable failure) {
        return of(Errors.summary(failure));
    }

    public static String of(String message) {
        String text = message;
        for (Map.Entry<Pattern, String> rule : REWORDED.entrySet()) {
            text = rule.getKey().matcher(text).replaceFirst(rule.getValue());
        }
        return text;
    }

    /** Names from users stand in quotes, and a remedy comes after the last of them. */
    private static Pattern inRemedy(String words) {
        return Pattern.compile(words + "(?=[^']*$)");
    }
}
