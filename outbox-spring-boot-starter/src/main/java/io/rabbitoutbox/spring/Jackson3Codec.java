package io.rabbitoutbox.spring;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.json.MalformedPayload;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.LogicalType;

/** Loaded only where Jackson 3 is present. */
record Jackson3Codec<T>(ObjectReader reader, ObjectWriter writer) implements Codec<T> {
    static <T> @Nullable Codec<T> find(BeanFactory beans, Class<T> type) {
        JsonMapper mapper = beans.getBeanProvider(JsonMapper.class).getIfAvailable();
        return mapper == null ? null : new Jackson3Codec<>(strict(mapper).readerFor(type), mapper.writerFor(type));
    }

    private static JsonMapper strict(JsonMapper mapper) {
        return mapper.rebuild()
                .addModule(new SimpleModule("rabbit-outbox-checks").setDeserializerModifier(new Jackson3CodecChecks()))
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .enable(
                        DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                        DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .configure(
                        EnumFeature.FAIL_ON_NUMBERS_FOR_ENUMS,
                        !mapper.serializationConfig().isEnabled(EnumFeature.WRITE_ENUMS_USING_INDEX))
                .withCoercionConfig(
                        LogicalType.Boolean,
                        config -> config.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail))
                .build();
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
        T payload;
        try (JsonParser parser = new Jackson3CodecChecks.CheckedNumbers(reader.createParser(bytes))) {
            payload = reader.readValue(parser);
        } catch (JacksonException | IllegalArgumentException e) {
            // A number that is too large for its type is valid JSON.
            if (e instanceof StreamReadException && !(e instanceof InputCoercionException)) {
                throw new MalformedPayload("The payload is not valid JSON", e);
            }
            throw new IOException(e.getMessage(), e);
        }
        if (payload == null) {
            throw new MalformedPayload("The payload is the JSON value null", null);
        }
        return payload;
    }
}
