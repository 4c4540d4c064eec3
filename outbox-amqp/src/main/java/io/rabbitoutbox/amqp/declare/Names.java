package io.rabbitoutbox.amqp.declare;

import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.text.Text;
import java.time.Duration;

/** The names of the queues and exchanges that go with those the user named. Waiting messages depend on them. */
public final class Names {
    private Names() {}

    public static String dead(String queue) {
        return new Source(Source.Kind.DEAD, queue).name();
    }

    public static String due(String queue) {
        return new Source(Source.Kind.DUE, queue).name();
    }

    public static String retryRung(String queue, Duration delay) {
        return Source.retry(queue, delay).name();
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
        return new Source(Source.Kind.CAPTURE, exchange).name();
    }
}
