package io.rabbitoutbox.servers;

import java.util.UUID;

/** Random text that needs no quoting in a URL, in SQL or in a configuration file. */
final class Tokens {
    private Tokens() {}

    static String random() {
        return UUID.randomUUID().toString().replace("-", "");
    }
}
