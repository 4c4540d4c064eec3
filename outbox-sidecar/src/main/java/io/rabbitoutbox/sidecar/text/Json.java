package io.rabbitoutbox.sidecar.text;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.parking.ParkedMessage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the JSON of the command line and the API. It is pure ASCII, so no text in it can steer a terminal. */
public final class Json {
    public static final ObjectMapper MAPPER = JsonMapper.builder()
            .addModule(new JavaTimeModule())
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .addModule(views())
            .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .build();

    private Json() {}

    /** A value of one of the library's interfaces as JSON fields, with one field for each of the interface's methods. */
    public static <T> Map<String, @Nullable Object> fields(Class<T> view, T value) {
        Map<String, @Nullable Object> fields = new TreeMap<>();
        try {
            for (Method accessor : view.getMethods()) {
                fields.put(accessor.getName(), accessor.invoke(value));
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return fields;
    }

    public static String write(@Nullable Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static SimpleModule views() {
        SimpleModule module = new SimpleModule();
        Stream.of(ParkedMessage.class, ParkedGroup.class, ScheduledMessage.class, RelayInfo.class, HeldKey.class)
                .forEach(view -> addView(module, view));
        return module;
    }

    private static <T> void addView(SimpleModule module, Class<T> view) {
        module.addSerializer(view, new JsonSerializer<T>() {
            @Override
            public void serialize(T value, JsonGenerator json, SerializerProvider provider) throws IOException {
                provider.defaultSerializeValue(fields(view, value), json);
            }
        });
    }
}
