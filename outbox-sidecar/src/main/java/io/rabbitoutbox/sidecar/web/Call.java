package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.worker.Worker;
import org.apache.commons.lang3.StringUtils;

/**
 * A request to the API for one outbox.
 *
 * @param address where it came from
 */
record Call(Query query, Worker worker, String address) {
    /** How many rows a page of a list has. */
    static final int PAGE = 25;

    Connections outbox() {
        return worker.outbox;
    }

    /** Refuses a change that would cover more messages than its confirmation named. */
    void requireAtMostConfirmed(long found) {
        long confirmed = query.number("count");
        if (found > confirmed) {
            throw new Refusal(409, "Nothing was done: there are " + found + " such messages, not " + confirmed + ".");
        }
    }

    /** All operators share one token, so the name is their own word. The address is not. */
    Actor actor() {
        String name = query.find("by").filter(given -> !given.isBlank()).orElse("someone");
        return Actor.named(StringUtils.left(name.strip(), 60) + " (dashboard, " + address + ")")
                .because(query.find("reason").orElse(null));
    }
}
