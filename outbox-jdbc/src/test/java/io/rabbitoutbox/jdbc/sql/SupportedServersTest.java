package io.rabbitoutbox.jdbc.sql;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.SetupException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupportedServersTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8.0.0-dmr                                       | 8.0.13  | too old
            8.0.12                                          | 8.0.13  | too old
            5.7.44-log                                      | 8.0.13  | too old
            10.5.29-MariaDB                                 | 10.6    | too old
            PostgreSQL 12.22 on x86_64-pc-linux-gnu         | 13      | too old
            2.2.200 (2023-01-01)                            | 2.2.220 | too old
            CockroachDB CCL v24.1.0 (x86_64-pc-linux-gnu)   | 13      | CockroachDB is not supported
            PostgreSQL 15.2-YB-2.25.0.0-b0 on x86_64        | 13      | YugabyteDB is not supported
            8.0.11-TiDB-v8.5.0                              | 8.0.13  | TiDB is not supported
            """)
    void refuses(String version, String oldest, String cause) {
        assertThatThrownBy(() -> SupportedServers.require("the product", version, oldest))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource({
        "8.0.13, 8.0.13",
        "8.4.0-google, 8.0.13",
        "10.6.0-MariaDB-log, 10.6",
        "10.11.6-MariaDB, 10.6",
        "PostgreSQL 13.0, 13",
        "PostgreSQL 19beta1, 13"
    })
    void accepts(String version, String oldest) {
        assertThatCode(() -> SupportedServers.require("the product", version, oldest))
                .doesNotThrowAnyException();
    }
}
