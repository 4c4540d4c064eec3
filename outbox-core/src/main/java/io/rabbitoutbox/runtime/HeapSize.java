package io.rabbitoutbox.runtime;

import io.rabbitoutbox.Message;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Estimates the heap that a message takes. Many small headers take ten times what they do on the wire. */
public final class HeapSize {
    /** The message with its properties, and the objects that track it on its way. */
    private static final int MESSAGE = 768;

    /** One name, value or container in the headers, with its place in the container that holds it. */
    private static final int ELEMENT = 80;

    private HeapSize() {}

    public static long of(Message message) {
        return MESSAGE + message.payload().length + ofHeader(message.headers());
    }

    private static long ofHeader(@Nullable Object value) {
        long size = ELEMENT;
        if (value instanceof Map<?, ?> table) {
            for (Map.Entry<?, ?> entry : table.entrySet()) {
                size += ofHeader(entry.getKey()) + ofHeader(entry.getValue());
            }
        } else if (value instanceof List<?> list) {
            for (Object element : list) {
                size += ofHeader(element);
            }
        } else if (value instanceof String text) {
            size += 2L * text.length();
        } else if (value instanceof byte[] bytes) {
            size += bytes.length;
        }
        return size;
    }
}
