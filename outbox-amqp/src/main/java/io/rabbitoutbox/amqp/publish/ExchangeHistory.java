package io.rabbitoutbox.amqp.publish;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Whether the broker last took or refused the messages for an exchange. It outlasts the exchange's channel. */
final class ExchangeHistory {
    /** Names can be countless, and forgetting one costs only a channel and some duplicates. */
    private static final int MAX_EXCHANGES = 20_000;

    private final Map<String, Boolean> took = new ConcurrentHashMap<>();

    boolean existed(String exchange) {
        return Boolean.TRUE.equals(took.get(exchange));
    }

    boolean wasRefused(String exchange) {
        return Boolean.FALSE.equals(took.get(exchange));
    }

    void note(String exchange, boolean taken) {
        if (!Boolean.valueOf(taken).equals(took.get(exchange))) {
            if (took.size() >= MAX_EXCHANGES) {
                took.clear();
            }
            took.put(exchange, taken);
        }
    }
}
