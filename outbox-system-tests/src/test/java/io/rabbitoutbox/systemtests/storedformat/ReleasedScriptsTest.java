package io.rabbitoutbox.systemtests.storedformat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.jdbc.JdbcStore;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A database runs each script once, so a change to a released one would reach only new databases. */
class ReleasedScriptsTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            h2/V1__create_tables.sql, c77b5a4b3a1bb43fdc5ef85a9d51781e39e190fb99cee1e5a19b64e7ad7fd8cb
            mysql/V1__create_tables.sql, 58b7ddecb33e47be9756758e5dbd7518bfc740fcdb7fe40330f79fe08b5fb6dd
            postgresql/V1__create_tables.sql, b165c418cc62de1e1ebf592565f11a072ff0b4691dfbd0cbde77ac12e5b4aacd
            h2/V2__extend_tables.sql, e815e93fc9d533b6cd5321719f602db76e4ead109e1da045389a47d922497de7
            mysql/V2__extend_tables.sql, 887e73c0a1c7ead10b30d8c565f75d97f1e00e87e6df07f438f1340603c215d5
            postgresql/V2__extend_tables.sql, 241d71b68aeaf7081bd69bc61dc4d943c21174d3a93acdbac4e44d6bf5885309
            mysql/triggers.sql, a7d36b6eea693eddea7244fd9eaac5f7e244c90d7b666ff27a410e4574154ad8
            """)
    void aReleasedScriptNeverChanges(String script, String sha256) throws Exception {
        try (InputStream resource = JdbcStore.class.getResourceAsStream("schema/" + script)) {
            assertThat(resource).as(script).isNotNull();
            // Git may check the file out with the line ends of Windows.
            String text = new String(resource.readAllBytes(), UTF_8).replace("\r\n", "\n");
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));

            assertThat(HexFormat.of().formatHex(digest))
                    .as("%s has been released, so put the change in a new script", script)
                    .isEqualTo(sha256);
        }
    }
}
