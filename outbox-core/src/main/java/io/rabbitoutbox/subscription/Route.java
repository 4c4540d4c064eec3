package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.parking.ParkCause;
import java.io.IOException;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A handler with the codec of its messages.
 *
 * @param type null for the handler of all other messages
 */
record Route<T>(@Nullable MessageType<T> type, Codec<T> codec, Mode mode, Call<T> call) {
    enum Mode {
        SINGLE,
        BATCH,
        EXTERNAL
    }

    /** The three kinds of handler in one shape. Only an external one has no transaction. */
    interface Call<T> {
        void handle(List<Delivery<T>> deliveries, @Nullable Connection transaction) throws Exception;
    }

    static <T> Route<T> single(@Nullable MessageType<T> type, Codec<T> codec, Handler<T> handler) {
        requireNonNull(handler, "handler");
        return new Route<>(type, codec, Mode.SINGLE, (all, tx) -> handler.handle(all.get(0), requireNonNull(tx)));
    }

    static <T> Route<T> batch(@Nullable MessageType<T> type, Codec<T> codec, BatchHandler<T> handler) {
        requireNonNull(handler, "handler");
        return new Route<>(type, codec, Mode.BATCH, (all, tx) -> handler.handle(all, requireNonNull(tx)));
    }

    static <T> Route<T> external(@Nullable MessageType<T> type, Codec<T> codec, ExternalHandler<T> handler) {
        requireNonNull(handler, "handler");
        return new Route<>(type, codec, Mode.EXTERNAL, (all, tx) -> handler.handle(all.get(0)));
    }

    void handle(List<Job> jobs, @Nullable Connection transaction, SubscriptionMeters meters) throws Exception {
        List<Delivery<T>> deliveries = new ArrayList<>(jobs.size());
        for (Job job : jobs) {
            Message message = job.received().message();
            deliveries.add(new Delivery<>(requireNonNull(job.id()), decode(message), message, job.failures() + 1));
        }
        meters.observeHandler(
                deliveries.get(0).message(), () -> call.handle(Collections.unmodifiableList(deliveries), transaction));
    }

    private T decode(Message message) throws Unprocessable {
        try {
            return codec.decode(message.payload());
        } catch (IOException | RuntimeException | StackOverflowError e) {
            throw Unprocessable.forNow(ParkCause.UNDECODABLE, "The payload cannot be decoded", e);
        }
    }
}
