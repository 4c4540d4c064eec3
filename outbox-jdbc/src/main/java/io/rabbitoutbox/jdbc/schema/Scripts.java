package io.rabbitoutbox.jdbc.schema;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.Statements;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The SQL scripts that create and upgrade the tables, with one store's table names. */
public final class Scripts {
    /** In order. Each ends by writing its number to the format table, so that plain SQL users get one too. */
    private static final List<String> NAMES = List.of("V1__create_tables.sql", "V2__extend_tables.sql");

    /** The revision that this library needs. */
    public static final int REVISION = NAMES.size();

    /** In the scripts, a semicolon ends a line only where it ends a statement. */
    private static final Pattern STATEMENT_END = Pattern.compile(";\\R\\s*");

    private Scripts() {}

    /** The names of the scripts that tables of this revision still need. */
    static List<String> after(int revision) {
        return NAMES.subList(revision, REVISION);
    }

    /** Those scripts as one text, followed by the triggers that a database keeps apart from them. */
    public static String allAfter(Dialect dialect, int revision) {
        boolean triggers = revision < 2 && dialect instanceof MySqlDialect;
        return Stream.concat(after(revision).stream(), triggers ? Stream.of(MySqlTriggers.SCRIPT) : Stream.empty())
                .map(name -> read(dialect, name))
                .collect(Collectors.joining("\n"));
    }

    public static List<String> statements(String script) {
        return STATEMENT_END.splitAsStream(script).toList();
    }

    public static String read(Dialect dialect, String name) {
        return dialect.statements().render(Statements.resource("schema/" + dialect.name() + "/" + name));
    }
}
