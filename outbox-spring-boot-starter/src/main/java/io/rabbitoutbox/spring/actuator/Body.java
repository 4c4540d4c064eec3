package io.rabbitoutbox.spring.actuator;

import io.rabbitoutbox.lookup.TraceEvent;
import io.rabbitoutbox.parking.ParkedMessage;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** A JSON object of the endpoint. An error can quote the payload, so it is left out wherever payloads are. */
final class Body {
    private final Map<String, Object> fields = new LinkedHashMap<>();

    static Body of(TraceEvent event, boolean payloads) {
        return new Body()
                .with("at", event.at())
                .with("kind", event.kind())
                .with("message", event.message())
                .with("subscription", event.subscription())
                .with("attempts", event.attempts())
                .with("error", payloads ? event.error() : null)
                .with("cause", event.cause())
                .with("dueAt", event.dueAt())
                .with("behind", event.behind())
                .with("parkedId", event.parkedId())
                .with("action", event.action());
    }

    static Body of(ParkedMessage row, boolean payloads) {
        return new Body()
                .with("id", row.id())
                .with("parkedAt", row.parkedAt())
                .with("cause", row.cause())
                .with("subscription", row.subscription())
                .with("messageId", row.messageId())
                .with("exchange", row.exchange())
                .with("routingKey", row.routingKey())
                .with("orderingKey", row.orderingKey())
                .with("holdsKey", row.holdsKey())
                .with("attempts", row.attempts())
                .with("error", payloads ? row.error() : null);
    }

    /** Null leaves the field out. */
    Body with(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
        return this;
    }

    /** Actuator writes this type with its own mapper, so the application's naming rules do not change the fields. */
    Map<String, Object> toResponse() {
        return OperationResponseBody.of(fields);
    }
}
