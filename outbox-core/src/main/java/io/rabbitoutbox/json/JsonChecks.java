package io.rabbitoutbox.json;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBase;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.SettableBeanProperty;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.deser.std.EnumDeserializer;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.util.NameTransformer;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Hooks {@link PropertyRules}, {@link JsonProperties} and {@link JsonValues} into every depth of what Jackson 2 reads.
 * The two versions of Jackson share no type but their annotations, so each needs such a class, and the rules are in neither.
 */
@SuppressWarnings("serial") // These are never serialized.
public final class JsonChecks extends BeanDeserializerModifier {
    @Override
    public JsonDeserializer<?> modifyDeserializer(
            DeserializationConfig config, BeanDescription type, JsonDeserializer<?> deserializer) {
        if (deserializer instanceof BeanDeserializerBase bean
                && !bean.getValueInstantiator().canCreateUsingDelegate()) {
            return new CheckedObject(bean, properties(config, type, bean));
        }
        return JsonValues.applies(type.getBeanClass(), deserializer) ? new CheckedValue(deserializer) : deserializer;
    }

    @Override
    public JsonDeserializer<?> modifyEnumDeserializer(
            DeserializationConfig config, JavaType enumType, BeanDescription type, JsonDeserializer<?> deserializer) {
        return deserializer instanceof EnumDeserializer
                        && type.findJsonValueAccessor() == null
                        && JsonValues.hasOnlyOrdinals(enumType.getRawClass())
                ? new EnumByOrdinal(deserializer)
                : deserializer;
    }

    private static JsonProperties properties(
            DeserializationConfig config, BeanDescription type, BeanDeserializerBase bean) {
        Class<?> owner = type.getBeanClass();
        PropertyRules rules = new PropertyRules(
                type.findPropertyInclusion(config.getDefaultPropertyInclusion(owner)),
                type.getIgnoredPropertyNames(),
                config.getDefaultPropertyIgnorals(owner, type.getClassInfo()));
        List<JsonProperties.Property> properties = new ArrayList<>();
        Set<String> optional = Kotlin.optionalParameters(owner, bean.getValueInstantiator());
        boolean allowsOtherKeys = type.findAnySetterAccessor() != null;
        for (BeanPropertyDefinition property : type.findProperties()) {
            properties.add(rules.property(
                    property.getName(),
                    setter(
                            config,
                            bean.findProperty(property.getFullName()),
                            optional.contains(property.getInternalName())),
                    getter(property)));
            AnnotatedMember member = property.getPrimaryMember();
            allowsOtherKeys |= member != null && member.hasAnnotation(JsonUnwrapped.class);
        }
        return new JsonProperties(owner, properties, allowsOtherKeys);
    }

    private static PropertyRules.@Nullable Setter setter(
            DeserializationConfig config, @Nullable SettableBeanProperty property, boolean optional) {
        return property == null
                ? null
                : new PropertyRules.Setter(
                        property.findAliases(config).stream()
                                .map(PropertyName::getSimpleName)
                                .toList(),
                        property.getType().isPrimitive(),
                        optional || property.getInjectableValueId() != null,
                        property.getMetadata().getValueNulls());
    }

    private static PropertyRules.@Nullable Getter getter(BeanPropertyDefinition property) {
        AnnotatedMember accessor = property.getAccessor();
        return accessor == null
                ? null
                : new PropertyRules.Getter(accessor.getDeclaringClass(), property.findInclusion(), decoded -> {
                    accessor.fixAccess(false);
                    return accessor.getValue(decoded);
                });
    }

    /** Checks the numbers that have no deserializer of their own, as in arrays of primitives and untyped values. */
    public static final class CheckedNumbers extends JsonParserDelegate {
        public CheckedNumbers(JsonParser parser) {
            super(parser);
        }

        @Override
        public double getDoubleValue() throws IOException {
            return checked(super.getDoubleValue());
        }

        @Override
        public float getFloatValue() throws IOException {
            return checked(super.getFloatValue());
        }

        @Override
        public Number getNumberValue() throws IOException {
            return checked(super.getNumberValue());
        }

        private <N extends Number> N checked(N value) throws IOException {
            JsonValues.check(getText(), value);
            return value;
        }
    }

    /** Copies a JSON object with its keys spelled as the type spells them, and checks which keys it has. */
    private static final class CheckedObject extends DelegatingDeserializer {
        private final JsonProperties properties;

        CheckedObject(JsonDeserializer<?> bean, JsonProperties properties) {
            super(bean);
            this.properties = properties;
        }

        @Override
        protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> bean) {
            return new CheckedObject(bean, properties);
        }

        @Override
        public JsonDeserializer<Object> unwrappingDeserializer(NameTransformer names) {
            return new CheckedObject(_delegatee.unwrappingDeserializer(names), properties.unwrapped(names::transform));
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            // After a type id, the parser is inside the object already.
            JsonToken token = parser.isExpectedStartObjectToken() ? parser.nextToken() : parser.currentToken();
            if (token != JsonToken.FIELD_NAME && token != JsonToken.END_OBJECT) {
                return super.deserialize(parser, context);
            }
            JsonProperties.ObjectCheck check = properties.startObject();
            TokenBuffer copy = context.bufferForInputBuffering(parser);
            copy.writeStartObject();
            for (; token == JsonToken.FIELD_NAME; token = parser.nextToken()) {
                copy.writeFieldName(check.key(parser.currentName()));
                parser.nextToken();
                copy.copyCurrentStructure(parser);
            }
            copy.writeEndObject();
            check.endObject();
            Object decoded = super.deserialize(new CheckedNumbers(copy.asParserOnFirstToken()), context);
            if (decoded != null) {
                check.checkMissing(decoded);
            }
            return decoded;
        }
    }

    /** Compares a decoded number, time or other single value with the text that it was read from. */
    private static final class CheckedValue extends DelegatingDeserializer {
        CheckedValue(JsonDeserializer<?> scalar) {
            super(scalar);
        }

        @Override
        protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> scalar) {
            return new CheckedValue(scalar);
        }

        /** An absent primitive gets its zero here, and the check of the enclosing object decides whether to refuse it. */
        @Override
        public @Nullable Object getAbsentValue(DeserializationContext context) throws JsonMappingException {
            return handledType().isPrimitive() ? getEmptyValue(context) : null;
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            String text = parser.hasToken(JsonToken.VALUE_STRING)
                            || parser.currentToken().isNumeric()
                    ? parser.getText()
                    : null;
            Object value = super.deserialize(parser, context);
            if (text != null) {
                JsonValues.check(text, value);
            }
            return value;
        }
    }

    /** Lets a number stand for an enum constant where the type's format writes it so. */
    private static final class EnumByOrdinal extends DelegatingDeserializer {
        EnumByOrdinal(JsonDeserializer<?> byName) {
            super(byName);
        }

        @Override
        protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> byName) {
            return new EnumByOrdinal(byName);
        }

        @Override
        public JsonDeserializer<?> createContextual(DeserializationContext context, @Nullable BeanProperty property)
                throws JsonMappingException {
            JsonDeserializer<?> contextual = super.createContextual(context, property);
            return JsonValues.isWrittenAsNumber(handledType(), findFormatOverrides(context, property, handledType()))
                    ? contextual
                    : contextual.getDelegatee();
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            Object[] constants = handledType().getEnumConstants();
            int ordinal = parser.hasToken(JsonToken.VALUE_NUMBER_INT) ? parser.getIntValue() : -1;
            return ordinal >= 0 && ordinal < constants.length ? constants[ordinal] : super.deserialize(parser, context);
        }
    }
}
