package io.rabbitoutbox.spring;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.jackson3.Jackson3Codec;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.json.JsonMapper;

/** Uses Boot 4's Jackson 3 mapper, or else a Jackson 2 mapper, or with no such bean the library's own. */
record ApplicationJson(ConfigurableListableBeanFactory beans) implements JsonCodecs {
    private static final boolean JACKSON_3 =
            ClassUtils.isPresent("tools.jackson.databind.json.JsonMapper", ApplicationJson.class.getClassLoader());

    @Override
    public <T> Codec<T> of(Class<T> type) {
        JsonMapper newer = JACKSON_3 ? beans.getBeanProvider(JsonMapper.class).getIfAvailable() : null;
        if (newer != null) {
            return Jackson3Codec.of(type, newer);
        }
        ObjectMapper mapper = beans.getBeanProvider(ObjectMapper.class).getIfAvailable();
        return mapper == null ? Codec.json(type) : Codec.json(type, mapper);
    }
}
