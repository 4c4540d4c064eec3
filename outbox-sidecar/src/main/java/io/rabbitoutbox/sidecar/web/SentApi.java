package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.monitor.Page;
import io.rabbitoutbox.sent.SentCount;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessage;
import io.rabbitoutbox.sent.SentMessages;
import java.time.Instant;
import java.time.format.DateTimeParseException;

/** Lists the messages that were kept after they were sent, and sends them again. */
final class SentApi {
    static final String FILTER = "messageId orderingKey exchange types since before ";

    /** What a resend would cover. It stays so if the resend keeps to the last id and to the time. */
    record Counted(long count, long lastId, Instant before) {}

    private SentApi() {}

    static Page<SentMessage> list(Call call) {
        long after = call.query().number("after", 0);
        return ListApi.page(call.outbox().sent.list(filter(call.query()), after, Call.PAGE + 1), SentMessage::id);
    }

    /** A kept message has the id of its row in the outbox, so one that had to wait is kept below ids that were counted. */
    static Counted count(Call call) {
        Instant now = call.outbox().diagnostics.now();
        Instant before = call.query()
                .find("before")
                .map(SentApi::time)
                .filter(now::isAfter)
                .orElse(now);
        SentCount found = call.outbox().sent.count(filter(call.query()).before(before));
        return new Counted(found.count(), found.lastId(), before);
    }

    static Done resend(Call call) {
        Query query = call.query();
        SentFilter counted = filter(query).upTo(query.number("upTo"));
        SentMessages sent = call.outbox().sent.by(call.actor());
        query.find("queue").ifPresent(call.outbox()::requireQueue);
        call.requireAtMostConfirmed(sent.count(counted).count());
        return new Done(query.has("queue") ? sent.resendTo(query.text("queue"), counted) : sent.resend(counted));
    }

    private static SentFilter filter(Query query) {
        SentFilter filter = SentFilter.all();
        filter = query.find("messageId").map(filter::withMessageId).orElse(filter);
        filter = query.find("orderingKey").map(filter::withOrderingKey).orElse(filter);
        filter = query.find("exchange").map(filter::withExchange).orElse(filter);
        filter = query.find("since").map(SentApi::time).map(filter::since).orElse(filter);
        filter = query.find("before").map(SentApi::time).map(filter::before).orElse(filter);
        return query.has("types") ? filter.withTypes(query.list("types").toArray(String[]::new)) : filter;
    }

    private static Instant time(String text) {
        try {
            return Instant.parse(text);
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    Printable.quote(text) + " is not a time such as 2030-01-31T12:00:00Z", e);
        }
    }
}
