package io.rabbitoutbox.spring;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.logging.Printable;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;

/** Enqueues the application events whose type is marked with {@link OutboxEvent}. */
final class EventForwarder implements ApplicationListener<ApplicationEvent>, Ordered, SmartInitializingSingleton {
    private record Marked<T>(Class<T> payloadClass, MessageType<T> type) {
        Message message(Object event) {
            return type.message(payloadClass.cast(event));
        }
    }

    private final SingletonSupplier<List<Marked<?>>> marked;
    private final Supplier<OutboxTemplate> outbox;

    /** A listener is made at the first event, which can come before the beans that it needs. */
    EventForwarder(ListableBeanFactory beans) {
        this.outbox = SingletonSupplier.of(() -> beans.getBean(OutboxTemplate.class));
        this.marked = SingletonSupplier.of(() -> Stream.of(beans.getBeanNamesForAnnotation(OutboxEvent.class))
                .<Marked<?>>map(name -> mark(name, (MessageType<?>) beans.getBean(name, MessageType.class)))
                .toList());
    }

    private static <T> Marked<T> mark(String bean, MessageType<T> type) {
        Class<T> payloadClass = type.codec().payloadClass();
        if (payloadClass == null) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    "No event can be matched with the @OutboxEvent bean " + Printable.quote(bean) + ".",
                    "Override payloadClass in its codec.");
        }
        return new Marked<>(payloadClass, type);
    }

    /** Makes a mistake fail the start, also where beans are lazy. */
    @Override
    public void afterSingletonsInstantiated() {
        marked.obtain();
    }

    @Override
    public void onApplicationEvent(ApplicationEvent published) {
        Object event = published instanceof PayloadApplicationEvent<?> wrapper ? wrapper.getPayload() : published;
        List<Message> messages = marked.obtain().stream()
                .filter(each -> each.payloadClass.isInstance(event))
                .map(each -> each.message(event))
                .toList();
        if (!messages.isEmpty()) {
            outbox.get().enqueue(messages);
        }
    }

    /** On another thread there would be no transaction. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    /** An event is enqueued before those that other listeners publish in answer to it. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
