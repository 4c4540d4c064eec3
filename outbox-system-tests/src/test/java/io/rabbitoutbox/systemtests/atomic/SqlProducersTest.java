package io.rabbitoutbox.systemtests.atomic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the statements that the manual gives to programs in other languages. */
class SqlProducersTest {
    @ParameterizedTest
    @CsvSource({"POSTGRES, PostgreSQL:", "MARIADB, MySQL and MariaDB:", "H2, H2:"})
    void theLockMakesTheLibraryWaitForANewKeyAndForAKnownOne(Engine engine, String caption) throws Exception {
        try (Service service = new Service(engine)) {
            for (int round = 0; round < 2; round++) {
                try (Connection writer = service.begin()) {
                    Service.execute(writer, statementAfter(caption), "é");
                    CompletableFuture<Void> rival = CompletableFuture.runAsync(
                            () -> service.enqueue(Messages.toQueue("q", "").withOrderingKey("é")),
                            task -> new Thread(task).start());
                    assertThatThrownBy(() -> rival.get(300, TimeUnit.MILLISECONDS))
                            .isInstanceOf(TimeoutException.class);
                    Service.execute(writer, statementAfter("a Java service."), (Object) "{}".getBytes(UTF_8));
                    writer.commit();
                    rival.get();
                }
            }

            assertThat(service.column("SELECT routing_key FROM outbox_message ORDER BY id"))
                    .isEqualTo(List.of("member.joined", "q", "member.joined", "q"));
        }
    }

    private static String statementAfter(String caption) throws IOException {
        return Pattern.compile(Pattern.quote(caption) + "\\s+```sql(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../docs/sql-producers.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }
}
