package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.receive.Route;
import io.rabbitoutbox.subscription.receive.Unprocessable;
import org.jspecify.annotations.Nullable;

/** Gives the three kinds of handler one shape, and decodes their payloads. */
final class HandlerRoutes {
    private HandlerRoutes() {}

    static <T> Route single(@Nullable MessageType<T> type, Codec<T> codec, Handler<T> handler) {
        requireNonNull(handler, "handler");
        return new Route(
                type,
                Route.Mode.SINGLE,
                (messages, transaction) ->
                        handler.handle(decode(messages.get(0), codec, 1), requireNonNull(transaction)));
    }

    static <T> Route batch(@Nullable MessageType<T> type, Codec<T> codec, BatchHandler<T> handler) {
        requireNonNull(handler, "handler");
        return new Route(
                type,
                Route.Mode.BATCH,
                (messages, transaction) -> handler.handle(
                        messages.stream()
                                .map(message -> decode(message, codec, messages.size()))
                                .toList(),
                        requireNonNull(transaction)));
    }

    static <T> Route external(@Nullable MessageType<T> type, Codec<T> codec, ExternalHandler<T> handler) {
        requireNonNull(handler, "handler");
        return new Route(
                type, Route.Mode.EXTERNAL, (messages, none) -> handler.handle(decode(messages.get(0), codec, 1)));
    }

    private static <T> Delivery<T> decode(ReceivedMessage received, Codec<T> codec, int batchSize) {
        Message message = received.content().message();
        try {
            return new Delivery<>(
                    requireNonNull(received.id()),
                    codec.read(received.body(batchSize)),
                    message,
                    received.origin().failures() + 1);
        } catch (Exception | StackOverflowError e) {
            throw Unprocessable.forNow(ParkCause.UNDECODABLE, "The payload cannot be decoded", e);
        }
    }
}
