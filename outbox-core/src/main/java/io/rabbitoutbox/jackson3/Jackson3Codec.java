package io.rabbitoutbox.jackson3;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.CloudEvent;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.json.EventShape;
import io.rabbitoutbox.json.Kotlin;
import io.rabbitoutbox.json.MalformedPayload;
import java.io.IOException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.LogicalType;

/**
 * JSON by a mapper of Jackson 3. The application must have {@code tools.jackson.core:jackson-databind} itself.
 *
 * @param <T> the payload's type
 */
public final class Jackson3Codec<T> implements Codec<T> {
    private final Class<T> type;
    private final ObjectReader reader;
    private final ObjectWriter writer;
    private final boolean takesWholeEvent;

    private Jackson3Codec(Class<T> type, JsonMapper mapper) {
        this.type = type;
        this.reader = strict(mapper).readerFor(type);
        this.writer = mapper.writerFor(type);
        this.takesWholeEvent = EventShape.isWholeEvent(type);
    }

    /**
     * Writes with your mapper, and reads with a copy of it that has the checks of {@link Codec#json(Class)}. Both use
     * Jackson's Kotlin module if that is on the class path.
     */
    @SuppressWarnings("exports") // A transitive requirement would make every application compile against Jackson 3.
    public static <T> Codec<T> of(Class<T> type, JsonMapper mapper) {
        return new Jackson3Codec<>(type, withKotlin(mapper));
    }

    private static JsonMapper withKotlin(JsonMapper mapper) {
        return Kotlin.module(JacksonModule.class, "tools.jackson")
                .filter(kotlin -> mapper.registeredModules().stream().noneMatch(kotlin.getClass()::isInstance))
                .map(kotlin -> mapper.rebuild().addModule(kotlin).build())
                .orElse(mapper);
    }

    private static JsonMapper strict(JsonMapper mapper) {
        return mapper.rebuild()
                .addModule(new SimpleModule("rabbit-outbox-checks").setDeserializerModifier(new Jackson3Checks()))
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
    public Class<T> payloadClass() {
        return type;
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
    public T read(Body body) throws IOException {
        return decode((takesWholeEvent ? body : CloudEvent.dataOf(body)).json());
    }

    @Override
    public T decode(byte[] bytes) throws IOException {
        T payload;
        try (JsonParser parser = new Jackson3Checks.CheckedNumbers(reader.createParser(bytes))) {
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
