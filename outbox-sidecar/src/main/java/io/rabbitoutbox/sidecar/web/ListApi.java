package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.Page;
import io.rabbitoutbox.monitor.Schedule;
import io.rabbitoutbox.monitor.ScheduledMessage;
import java.util.List;
import java.util.function.ToLongFunction;

/** The plain lists: held keys, scheduled messages and the log of actions. */
final class ListApi {
    private ListApi() {}

    static Page<HeldKey> heldKeys(Call call) {
        return call.outbox().monitor.heldKeys(call.query().find("after").orElse(null), Call.PAGE);
    }

    static Page<ScheduledMessage> scheduled(Call call) {
        return call.outbox().monitor.scheduled(call.query().find("after").orElse(null), Call.PAGE);
    }

    /** Several scheduled messages can have one id, and are cancelled together. */
    static Done countCancel(Call call) {
        return new Done(call.outbox().diagnostics.cancellable(call.query().text("messageId")));
    }

    static Done cancel(Call call) {
        long found = countCancel(call).count();
        call.requireAtMostConfirmed(found);
        Schedule schedule = Schedule.of(call.outbox().store).by(call.actor());
        return new Done(schedule.cancel(call.query().text("messageId")) ? found : 0);
    }

    static Page<LoggedAction> actions(Call call) {
        long before = call.query().number("after", Long.MAX_VALUE);
        return page(call.outbox().actions.list(before, Call.PAGE + 1), LoggedAction::id);
    }

    /** Makes a page of rows that were read with one to spare. */
    static <T> Page<T> page(List<T> rows, ToLongFunction<T> id) {
        return rows.size() > Call.PAGE
                ? new Page<>(rows.subList(0, Call.PAGE), String.valueOf(id.applyAsLong(rows.get(Call.PAGE - 1))))
                : new Page<>(rows, null);
    }
}
