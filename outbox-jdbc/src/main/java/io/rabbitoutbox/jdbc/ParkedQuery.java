package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** Turns a filter into conditions on the parking table, as m. Every value is bound, never spliced. */
final class ParkedQuery {
    private ParkedQuery() {}

    /** A query whose text has {@code $filter} where the conditions go. */
    static Session.Bound of(Session session, String sql, Conditions filter) {
        return bind(session.query(sql.replace("$filter", where(session.dialect(), filter))), filter);
    }

    static String where(Dialect dialect, Conditions filter) {
        StringJoiner conditions = new StringJoiner(" AND ").add("1 = 1");
        filter.values().keySet().forEach(field -> conditions.add(condition(dialect, field)));
        return conditions.toString();
    }

    static Session.Bound bind(Session.Bound query, Conditions filter) {
        filter.values().forEach((field, value) -> {
            if (value instanceof List<?> ids) {
                query.list(field.name(), ids);
            } else {
                query.bind(field.name(), parameter(field, value));
            }
        });
        return query;
    }

    private static String condition(Dialect dialect, Conditions.Field field) {
        return switch (field) {
            case IDS -> "m.id {in :IDS}";
            case UP_TO -> "m.id <= :UP_TO";
            case CAUSE, SUBSCRIPTION, EXCHANGE, ROUTING_KEY, MESSAGE_ID, ORDERING_KEY ->
                "m." + field.name().toLowerCase(Locale.ROOT) + " = " + dialect.exactly(":" + field.name());
            case ERROR -> "POSITION(LOWER(" + dialect.asText(":ERROR") + ") IN LOWER(m.error)) > 0";
            case ERROR_PATTERN -> ParkedGroups.pattern(dialect) + " = " + dialect.asText(":ERROR_PATTERN");
            case OLDER_THAN -> "m.parked_at <= {now + :OLDER_THAN}";
            case NEWER_THAN -> "m.parked_at > {now + :NEWER_THAN}";
        };
    }

    private static Object parameter(Conditions.Field field, Object value) {
        return switch (field) {
            case UP_TO -> value;
            case OLDER_THAN, NEWER_THAN -> ((Duration) value).negated();
            case MESSAGE_ID, ORDERING_KEY -> Text.key((String) value);
            default -> Text.storable(value.toString(), Integer.MAX_VALUE);
        };
    }
}
