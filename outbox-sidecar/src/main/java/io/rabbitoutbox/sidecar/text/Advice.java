package io.rabbitoutbox.sidecar.text;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;

/** Says what to do about a failure in terms of commands and settings, where the library would name a Java method. */
public final class Advice {
    private Advice() {}

    /** The problem and then the remedy. Of a foreign exception only the type is given, since its message can quote a row. */
    public static String of(Throwable failure) {
        if (failure instanceof SetupException setup) {
            return (setup.problem() + " " + remedy(setup)).strip();
        }
        return failure instanceof OutboxException
                ? String.valueOf(failure.getMessage())
                : failure.getClass().getName();
    }

    public static String remedy(SetupException failure) {
        return switch (failure.code()) {
            case TABLES_MISSING -> "Run the migrate command, or apply the SQL that migrate --print shows.";
            case TABLES_OUTDATED ->
                "Run the migrate command, or apply the SQL that migrate --print --from REVISION shows;"
                        + " the tables of 0.1.0 have revision 1.";
            case MAY_NOT_DECLARE -> "Grant the permission or, if this login may not configure, use amqp.verify-only.";
            case DECLARED_DIFFERENTLY ->
                "Describe it as it is, use type: existing to take it as it is, or choose a new name.";
            default -> failure.remedy();
        };
    }
}
