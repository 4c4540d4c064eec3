package io.rabbitoutbox.amqp.declare;

import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.text.Text;
import java.time.Duration;

/** The names of the queues and exchanges that go with those the user named. Waiting messages depend on them. */
public final class Names {
    private Names() {}

    public static String dead(String queue) {
        return queue + ".dead";
    }

    public static String due(String queue) {
        return queue + ".due";
    }

    /** With the delay in its name, a changed ladder makes new rungs rather than clashing with the old. */
    public static String retryRung(String queue, Duration delay) {
        return queue + ".retry." + Text.of(delay);
    }

    /** This names both a fanout exchange and its queue. */
    public static String delayRung(String exchange, Duration delay) {
        return delays(exchange) + Text.of(delay);
    }

    /** What the names of an exchange's rungs start with. */
    public static String delays(String exchange) {
        return exchange + ".delay.";
    }

    /** This names both the alternate exchange and its queue. */
    public static String capture(String exchange) {
        return exchange + ".capture";
    }

    public static String of(Source source) {
        return switch (source.kind()) {
            case WORK -> source.owner();
            case DUE -> due(source.owner());
            case DEAD -> dead(source.owner());
            case CAPTURE -> capture(source.owner());
            case CAPTURE_DEAD -> dead(capture(source.owner()));
        };
    }
}
