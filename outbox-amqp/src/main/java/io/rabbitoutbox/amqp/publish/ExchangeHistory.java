package io.rabbitoutbox.amqp.publish;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Whether the broker last accepted or refused the messages for an exchange. It outlasts the exchange's channel. */
final class ExchangeHistory {
    /** Names can be countless, and forgetting one costs only a channel and some duplicates. */
    private static final int MAX_EXCHANGES = 20_000;

    private final Map<String, Boolean> lastWasAccepted = new ConcurrentHashMap<>();

    boolean existed(String exchange) {
        return Boolean.TRUE.equals(lastWasAccepted.get(exchange));
    }

    boolean wasRefused(String exchange) {
        return Boolean.FALSE.equals(lastWasAccepted.get(exchange));
    }

    void accepted(String exchange) {
        set(exchange, true);
    }

    void refused(String exchange) {
        set(exchange, false);
    }

    private void set(String exchange, boolean accepted) {
        if (!Boolean.valueOf(accepted).equals(lastWasAccepted.get(exchange))) {
            if (lastWasAccepted.size() >= MAX_EXCHANGES) {
                lastWasAccepted.clear();
            }
            lastWasAccepted.put(exchange, accepted);
        }
    }
}
