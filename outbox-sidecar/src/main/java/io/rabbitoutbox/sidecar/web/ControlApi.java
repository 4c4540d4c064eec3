package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.Retired;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Pauses, resumes, retries and retires. A request that names no subscription is for the relays. */
final class ControlApi {
    private ControlApi() {}

    static Done pause(Call call) {
        Control control = control(call);
        return Done.one(subscription(call).map(control::pause).orElseGet(control::pauseRelay));
    }

    static Done resume(Call call) {
        Control control = control(call);
        return Done.one(subscription(call).map(control::resume).orElseGet(control::resumeRelay));
    }

    static Done countRetries(Call call) {
        return new Done(call.outbox()
                .diagnostics
                .waitingRetries(
                        subscription(call).orElse(null),
                        call.query().find("idOrKey").orElse(null)));
    }

    static Done retry(Call call) {
        Control control = control(call);
        Optional<String> one = call.query().find("idOrKey");
        return new Done(subscription(call)
                .map(name -> one.isPresent() ? control.retryNow(name, one.get()) : control.retryNow(name))
                .orElseGet(() -> one.isPresent() ? control.retryRelayNow(one.get()) : control.retryRelayNow()));
    }

    static Retired previewRetire(Call call) {
        return call.outbox()
                .control
                .previewRetire(call.query().text("subscription"), call.query().isTrue("entirely"));
    }

    /** An instance that has stopped since the confirmation was shown can have left more behind than that named. */
    static Done retire(Call call) {
        if (call.outbox().rabbit.isEmpty()) {
            throw new Refusal(409, "Retiring needs the broker. Set amqp.uri.");
        } else if (!call.query().text("named").lines().toList().containsAll(names(previewRetire(call)))) {
            throw new Refusal(409, "Nothing was done: more would be retired than was named here.");
        }
        String name = call.query().text("subscription");
        Retired retired = call.query().isTrue("entirely")
                ? control(call).retireEntirely(name)
                : control(call).retire(name);
        return new Done(retired.moved() + retired.parked());
    }

    private static List<String> names(Retired going) {
        return Stream.concat(
                        going.queues().stream().map(QueueInfo::name),
                        going.bindings().stream()
                                .map(binding -> String.join(" ", binding.exchange(), binding.key(), binding.queue())))
                .toList();
    }

    private static Control control(Call call) {
        return call.outbox().control.by(call.actor());
    }

    private static Optional<String> subscription(Call call) {
        return call.query().find("subscription");
    }
}
