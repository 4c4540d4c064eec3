package io.rabbitoutbox;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.LogicalType;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.rabbitoutbox.json.EventShape;
import io.rabbitoutbox.json.JsonChecks;
import io.rabbitoutbox.json.Kotlin;
import io.rabbitoutbox.json.MalformedPayload;
import java.io.IOException;

record JsonCodec<T>(Class<T> payloadClass, ObjectReader reader, ObjectWriter writer, boolean takesWholeEvent)
        implements Codec<T> {
    private static final ObjectMapper DEFAULT_MAPPER = JsonMapper.builder()
            .addModule(new JavaTimeModule())
            .addModules(Kotlin.module(Module.class, "com.fasterxml.jackson").stream()
                    .toList())
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .build();

    private static final ObjectMapper STRICT_DEFAULT_MAPPER = strict(DEFAULT_MAPPER);

    static <T> JsonCodec<T> of(Class<T> type) {
        return new JsonCodec<>(
                type,
                STRICT_DEFAULT_MAPPER.readerFor(type),
                DEFAULT_MAPPER.writerFor(type),
                EventShape.isWholeEvent(type));
    }

    static <T> JsonCodec<T> of(Class<T> type, ObjectMapper mapper) {
        return new JsonCodec<>(
                type, strict(mapper).readerFor(type), mapper.writerFor(type), EventShape.isWholeEvent(type));
    }

    private static ObjectMapper strict(ObjectMapper mapper) {
        ObjectMapper strict = new Copy(mapper)
                .registerModule(new SimpleModule("rabbit-outbox-checks").setDeserializerModifier(new JsonChecks()))
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .enable(
                        DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                        DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
                .configure(
                        DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS,
                        !mapper.isEnabled(SerializationFeature.WRITE_ENUMS_USING_INDEX));
        strict.coercionConfigFor(LogicalType.Boolean).setCoercion(CoercionInputShape.Integer, CoercionAction.Fail);
        return strict.setConfig(strict.getDeserializationConfig().with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION));
    }

    @Override
    public String contentType() {
        return "application/json";
    }

    @Override
    public byte[] encode(T payload) throws IOException {
        return writer.writeValueAsBytes(payload);
    }

    @Override
    public T read(Body body) throws IOException {
        return decode((takesWholeEvent ? body : CloudEvent.dataOf(body)).json());
    }

    @Override
    public T decode(byte[] bytes) throws IOException {
        T payload;
        try (JsonParser parser = new JsonChecks.CheckedNumbers(reader.createParser(bytes))) {
            payload = reader.readValue(parser);
        } catch (IOException | IllegalArgumentException e) {
            if (e instanceof JsonParseException || e.getCause() instanceof JsonParseException) {
                throw new MalformedPayload("The payload is not valid JSON", e);
            }
            throw e instanceof IOException mismatch ? mismatch : new IOException(e.getMessage(), e);
        }
        if (payload == null) {
            throw new MalformedPayload("The payload is the JSON value null", null);
        }
        return payload;
    }

    /** ObjectMapper.copy refuses an application's subclass that does not override it. */
    private static final class Copy extends ObjectMapper {
        private static final long serialVersionUID = 1;

        Copy(ObjectMapper original) {
            super(original);
        }
    }
}
