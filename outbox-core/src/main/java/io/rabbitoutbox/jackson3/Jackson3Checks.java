package io.rabbitoutbox.jackson3;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.rabbitoutbox.json.JsonProperties;
import io.rabbitoutbox.json.JsonValues;
import io.rabbitoutbox.json.Kotlin;
import io.rabbitoutbox.json.PropertyRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.util.JsonParserDelegate;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.jdk.EnumDeserializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.util.NameTransformer;
import tools.jackson.databind.util.TokenBuffer;

/**
 * Hooks {@link PropertyRules}, {@link JsonProperties} and {@link JsonValues} into every depth of what Jackson 3 reads.
 * The two versions of Jackson share no type but their annotations, so each needs such a class, and the rules are in neither.
 */
@SuppressWarnings("serial") // These are never serialized.
final class Jackson3Checks extends ValueDeserializerModifier {
    @Override
    public ValueDeserializer<?> modifyDeserializer(
            DeserializationConfig config, BeanDescription.Supplier type, ValueDeserializer<?> deserializer) {
        if (deserializer instanceof BeanDeserializerBase bean
                && !bean.getValueInstantiator().canCreateUsingDelegate()) {
            return new CheckedObject(bean, properties(config, type.get(), bean));
        }
        return JsonValues.applies(type.getBeanClass(), deserializer) ? new CheckedValue(deserializer) : deserializer;
    }

    @Override
    public ValueDeserializer<?> modifyEnumDeserializer(
            DeserializationConfig config,
            JavaType enumType,
            BeanDescription.Supplier type,
            ValueDeserializer<?> deserializer) {
        return deserializer instanceof EnumDeserializer
                        && type.get().findJsonValueAccessor() == null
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
    static final class CheckedNumbers extends JsonParserDelegate {
        CheckedNumbers(JsonParser parser) {
            super(parser);
        }

        @Override
        public double getDoubleValue() {
            return checked(super.getDoubleValue());
        }

        @Override
        public float getFloatValue() {
            return checked(super.getFloatValue());
        }

        @Override
        public Number getNumberValue() {
            return checked(super.getNumberValue());
        }

        private <N extends Number> N checked(N value) {
            JsonValues.check(getString(), value);
            return value;
        }
    }

    /** Copies a JSON object with its keys spelled as the type spells them, and checks which keys it has. */
    private static final class CheckedObject extends DelegatingDeserializer {
        private final JsonProperties properties;

        CheckedObject(ValueDeserializer<?> bean, JsonProperties properties) {
            super(bean);
            this.properties = properties;
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> bean) {
            return new CheckedObject(bean, properties);
        }

        /** If Jackson found the bean here, it would give an unwrapped value only the keys that are spelled exactly. */
        @Override
        public @Nullable ValueDeserializer<?> getDelegatee() {
            return null;
        }

        @Override
        public ValueDeserializer<Object> unwrappingDeserializer(DeserializationContext context, NameTransformer names) {
            return new CheckedObject(
                    _delegatee.unwrappingDeserializer(context, names), properties.unwrapped(names::transform));
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) {
            // After a type id, the parser is inside the object already.
            JsonToken token = parser.isExpectedStartObjectToken() ? parser.nextToken() : parser.currentToken();
            if (token != JsonToken.PROPERTY_NAME && token != JsonToken.END_OBJECT) {
                return super.deserialize(parser, context);
            }
            JsonProperties.ObjectCheck check = properties.startObject();
            TokenBuffer copy = context.bufferForInputBuffering(parser);
            copy.writeStartObject();
            for (; token == JsonToken.PROPERTY_NAME; token = parser.nextToken()) {
                copy.writeName(check.key(parser.currentName()));
                parser.nextToken();
                copy.copyCurrentStructure(parser);
            }
            copy.writeEndObject();
            check.endObject();
            Object decoded = super.deserialize(new CheckedNumbers(copy.asParserOnFirstToken(context)), context);
            if (decoded != null) {
                check.checkMissing(decoded);
            }
            return decoded;
        }
    }

    /** Compares a decoded number, time or other single value with the text that it was read from. */
    private static final class CheckedValue extends DelegatingDeserializer {
        CheckedValue(ValueDeserializer<?> scalar) {
            super(scalar);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> scalar) {
            return new CheckedValue(scalar);
        }

        /** An absent primitive gets its zero here, and the check of the enclosing object decides whether to refuse it. */
        @Override
        public @Nullable Object getAbsentValue(DeserializationContext context) {
            return handledType().isPrimitive() ? getEmptyValue(context) : null;
        }

        @Override
        public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) {
            String text = parser.hasToken(JsonToken.VALUE_STRING)
                            || parser.currentToken().isNumeric()
                    ? parser.getString()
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
        EnumByOrdinal(ValueDeserializer<?> byName) {
            super(byName);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> byName) {
            return new EnumByOrdinal(byName);
        }

        @Override
        public ValueDeserializer<?> createContextual(DeserializationContext context, @Nullable BeanProperty property) {
            ValueDeserializer<?> contextual = super.createContextual(context, property);
            return JsonValues.isWrittenAsNumber(handledType(), findFormatOverrides(context, property, handledType()))
                    ? contextual
                    : contextual.getDelegatee();
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            Object[] constants = handledType().getEnumConstants();
            int ordinal = parser.hasToken(JsonToken.VALUE_NUMBER_INT) ? parser.getIntValue() : -1;
            return ordinal >= 0 && ordinal < constants.length ? constants[ordinal] : super.deserialize(parser, context);
        }
    }
}
