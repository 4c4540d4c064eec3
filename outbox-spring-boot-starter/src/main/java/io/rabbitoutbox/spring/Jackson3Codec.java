package io.rabbitoutbox.spring;

import io.rabbitoutbox.Codec;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** Loaded only where Jackson 3 is present. */
record Jackson3Codec<T>(ObjectReader reader, ObjectWriter writer) implements Codec<T> {
    static <T> @Nullable Codec<T> find(BeanFactory beans, Class<T> type) {
        JsonMapper mapper = beans.getBeanProvider(JsonMapper.class).getIfAvailable();
        return mapper == null ? null : new Jackson3Codec<>(mapper.readerFor(type), mapper.writerFor(type));
    }

    @Override
    public String contentType() {
        return "application/json";
    }

    @Override
    public byte[] encode(T payload) throws IOException {
        try {
            return writer.writeValueAsBytes(payload);
        } catch (JacksonException e) {
            throw new IOException(e);
        }
    }

    @Override
    public T decode(byte[] bytes) throws IOException {
        return Optional.<T>ofNullable(reader.readValue(bytes))
                .orElseThrow(() -> new IOException("The payload is the JSON value null"));
    }
}
