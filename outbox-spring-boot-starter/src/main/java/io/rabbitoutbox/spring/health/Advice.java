package io.rabbitoutbox.spring.health;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;

/** Says what to do about a failure in terms of Spring's properties, where the library would name a Java method. */
final class Advice {
    private Advice() {}

    /** The problem and then the remedy. */
    static String of(OutboxException failure) {
        return failure instanceof SetupException setup
                ? (setup.problem() + " " + remedy(setup)).strip()
                : String.valueOf(failure.getMessage());
    }

    private static String remedy(SetupException failure) {
        return switch (failure.code()) {
            case TABLES_MISSING -> "Set outbox.migrate to true, or run the SQL of JdbcStore.schemaSql().";
            case TABLES_OUTDATED -> "Set outbox.migrate to true, or run the SQL of JdbcStore.upgradeSql().";
            case MAY_NOT_DECLARE ->
                "Grant the permission or, if this login may not configure, set outbox.amqp.verify-only.";
            case VIRTUAL_HOST -> "Check spring.rabbitmq.virtual-host, and the path in spring.rabbitmq.addresses.";
            default -> failure.remedy();
        };
    }
}
