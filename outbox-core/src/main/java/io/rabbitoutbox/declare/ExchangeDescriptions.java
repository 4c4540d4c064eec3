package io.rabbitoutbox.declare;

import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.validation.Problems;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Compares the descriptions of exchanges that one relay or subscription is given. */
public final class ExchangeDescriptions {
    private ExchangeDescriptions() {}

    /** Descriptions of one exchange may differ only in their delays, or by one of them leaving it to the other. */
    public static void checkAlike(Problems problems, Collection<Exchange> exchanges) {
        Map<String, Exchange> first = new HashMap<>();
        for (Exchange exchange : exchanges) {
            if (exchange.kind() != Exchange.Kind.EXISTING) {
                Exchange other = first.computeIfAbsent(exchange.name(), name -> exchange);
                problems.check(
                        other.kind() == exchange.kind() && other.unroutable() == exchange.unroutable(),
                        "the " + exchange + " is described in two ways");
            }
        }
    }
}
