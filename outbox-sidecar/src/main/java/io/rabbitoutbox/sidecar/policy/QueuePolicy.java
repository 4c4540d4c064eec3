package io.rabbitoutbox.sidecar.policy;

import com.fasterxml.jackson.databind.JsonNode;
import io.rabbitoutbox.amqp.Inspector.Role;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Judges what policies do to one queue, by the broker's rules for which of a policy and an argument wins.
 *
 * @param policy the policy and the operator policy, as the broker has merged them
 */
record QueuePolicy(Role role, boolean quorum, JsonNode arguments, JsonNode policy, BooleanSupplier isRabbit3) {
    /**
     * What a key of the policy leads to.
     *
     * @param severe whether it breaks a guarantee
     */
    record Harm(boolean severe, String effect) {}

    private static final String REJECT = "reject-publish";

    Optional<Harm> harmOf(String key) {
        return switch (key) {
            case "expires" ->
                severe("The broker deletes such a queue, with its messages, once it has gone unused that long");
            case "message-ttl" -> isTighter(key) ? timeToLive() : Optional.empty();
            case "max-length", "max-length-bytes" -> isTighter(key) ? lengthLimit() : Optional.empty();
            case "overflow" -> overflow();
            case "delivery-limit" -> deliveryLimit();
            case "dead-letter-routing-key" ->
                arguments.has("x-dead-letter-exchange") && !arguments.has("x-dead-letter-routing-key")
                        ? severe("Delayed messages leave with that routing key in place of their own")
                        : Optional.empty();
            // Our arguments win over dead-letter-exchange and dead-letter-strategy.
            default -> Optional.empty();
        };
    }

    private Optional<Harm> timeToLive() {
        return role == Role.RUNG
                ? severe("Retries and delayed messages come early")
                : removal("Messages that wait longer");
    }

    private Optional<Harm> lengthLimit() {
        JsonNode winner = quorum ? policy.path("overflow") : arguments.path("x-overflow");
        JsonNode fallback = quorum ? arguments.path("x-overflow") : policy.path("overflow");
        String overflow = winner.asText(fallback.asText("drop-head"));
        return overflow.equals(REJECT) || (!quorum && overflow.startsWith(REJECT))
                ? mild("Such a queue refuses messages while it is full, which holds up those behind them")
                : severe("Such a queue drops its oldest messages when it is full");
    }

    private Optional<Harm> overflow() {
        boolean overridden = quorum
                && arguments.path("x-overflow").asText().equals(REJECT)
                && !policy.path("overflow").asText().equals(REJECT);
        return overridden
                ? severe(
                        "It overrides reject-publish, so the broker can lose the messages that it moves out of such a queue")
                : Optional.empty();
    }

    /** Retry and delay queues have no consumers. RabbitMQ 4 takes a negative limit as no limit, and RabbitMQ 3 as exceeded. */
    private Optional<Harm> deliveryLimit() {
        boolean applies = quorum
                && role != Role.RUNG
                && isTighter("delivery-limit")
                && (policy.path("delivery-limit").asLong() >= 0 || isRabbit3.getAsBoolean());
        return applies ? removal("Messages that come back more often, as after restarts,") : Optional.empty();
    }

    private Optional<Harm> removal(String messages) {
        if (arguments.path("x-single-active-consumer").asBoolean()) {
            return severe(messages + " are removed, and later ones of their key overtake them");
        } else if (arguments.has("x-dead-letter-exchange")) {
            return mild(messages + " go to the dead queue unhandled");
        } else if (policy.has("dead-letter-exchange")) {
            return severe(messages + " go to the policy's dead-letter-exchange, and are never parked");
        }
        return severe(messages + " are deleted");
    }

    /** Of two limits, the smaller wins. */
    private boolean isTighter(String key) {
        return policy.path(key).asLong() < arguments.path("x-" + key).asLong(Long.MAX_VALUE);
    }

    private static Optional<Harm> severe(String effect) {
        return Optional.of(new Harm(true, effect));
    }

    private static Optional<Harm> mild(String effect) {
        return Optional.of(new Harm(false, effect));
    }
}
