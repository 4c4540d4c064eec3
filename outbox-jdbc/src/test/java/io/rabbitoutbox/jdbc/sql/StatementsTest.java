package io.rabbitoutbox.jdbc.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Also writes each database's finished statements to target/statements, from where they can be pasted into EXPLAIN. */
class StatementsTest {
    @Test
    void everyStatementIsWholeOnEveryDatabase() throws IOException {
        Tables tables = new Tables(null, Tables.DEFAULT_PREFIX);
        Path folder = Files.createDirectories(Path.of("target", "statements"));
        for (Dialect dialect : List.of(new PostgresDialect(tables), new MySqlDialect(tables), new H2Dialect(tables))) {
            Statements statements = dialect.statements();
            String all = statements.names().stream()
                    .filter(name -> name.contains("."))
                    .map(name -> "-- " + name + "\n" + statements.get(name) + ";\n")
                    .collect(Collectors.joining("\n"));

            assertThat(all)
                    .contains("-- relay.fresh\n", "-- enqueue.lock_keys\n", "-- ids.raise\n")
                    .doesNotContain("{", "}", "\n;");
            Files.writeString(folder.resolve(dialect.name() + ".sql"), all);
        }
    }
}
