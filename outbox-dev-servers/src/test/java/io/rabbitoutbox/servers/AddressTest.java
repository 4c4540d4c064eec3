package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    @Test
    void aJdbcUrlGivesUpItsCredentialsAndKeepsItsOtherParameters() {
        JdbcAddress address =
                JdbcAddress.parse(Engine.POSTGRES, "jdbc:postgresql://db.invalid/a?user=me&ssl=true&password=p%26q");

        assertThat(address.password()).isEqualTo("p&q");
        assertThat(address.withDatabase("b").url()).isEqualTo("jdbc:postgresql://db.invalid:5432/b?ssl=true");
        assertThat(JdbcAddress.parse(Engine.POSTGRES, address.urlWithCredentials()))
                .isEqualTo(address);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "postgres://me:secret@db.invalid/a",
                "jdbc:postgresql://db.invalid/a?password=secret",
                "jdbc:postgresql://db.invalid/a?user=me&password=secret word",
                "amqp://me:secret word@broker.invalid"
            })
    void aBadUrlIsRefusedWithoutQuotingIt(String url) {
        assertThatThrownBy(() -> JdbcAddress.parse(Engine.POSTGRES, url))
                .hasMessageStartingWith("Expected jdbc:postgresql://")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> AmqpAddress.parse(url))
                .hasMessageStartingWith("Expected amqp://")
                .hasMessageNotContaining("secret");
    }
}
