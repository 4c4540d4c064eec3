package io.rabbitoutbox.jdbc;

import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of one store's tables. SQL is written with the default names, and this rewrites them. */
record Tables(@Nullable String schema, String prefix) {
    static final String DEFAULT_PREFIX = "outbox_";

    private static final Pattern NAME = Pattern.compile("\\b" + DEFAULT_PREFIX + "(?!id\\b)(\\w+)");

    /** The other names with the prefix are those of indexes, which take no schema. */
    private static final Set<String> TABLES = Set.of(
            "message",
            "key",
            "relay_hold",
            "relay",
            "lease",
            "inbox",
            "suspect",
            "subscription_hold",
            "held_message",
            "parked",
            "format");

    String label() {
        String table = prefix.replaceFirst("_+$", "");
        return schema == null ? table : schema + "." + table;
    }

    String rename(String sql, UnaryOperator<String> quote) {
        String qualifier = schema == null ? "" : quote.apply(schema) + ".";
        return NAME.matcher(sql)
                .replaceAll(name -> (TABLES.contains(name.group(1)) ? qualifier : "") + prefix + name.group(1));
    }
}
