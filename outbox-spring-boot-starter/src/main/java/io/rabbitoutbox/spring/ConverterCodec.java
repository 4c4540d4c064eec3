package io.rabbitoutbox.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.TypeIdCodec;
import java.io.IOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.MessageDeliveryMode;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.support.converter.ClassMapper;
import org.springframework.amqp.support.converter.MessageConversionException;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.amqp.support.converter.SmartMessageConverter;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Writes and reads by a {@link MessageConverter} of Spring AMQP 3 or 4, which the application must have itself. Messages
 * then look as those of its {@code RabbitTemplate} do, with their {@code __TypeId__}. A message is always read as the
 * codec's own class, whichever class its headers name.
 *
 * <p>Types with these codecs may share a name in one subscription, and {@code __TypeId__} then chooses the handler.
 *
 * @param <T> the payload's type
 */
public final class ConverterCodec<T> implements Codec<T>, TypeIdCodec {
    private static final List<String> CLASS_HEADERS = List.of(HEADER, "__ContentTypeId__", "__KeyTypeId__");

    private final Class<T> type;
    private final MessageConverter converter;
    private final String typeId;

    private ConverterCodec(Class<T> type, MessageConverter converter) {
        this.type = requireNonNull(type, "type");
        this.converter = requireNonNull(converter, "converter");
        this.typeId = typeIdOf(type, converter);
    }

    /** The codec of a payload class, which must not be abstract unless the converter can read it without a header. */
    public static <T> Codec<T> of(Class<T> type, MessageConverter converter) {
        return new ConverterCodec<>(type, converter);
    }

    /** The converters that map classes to ids share no interface, in either version. */
    private static String typeIdOf(Class<?> type, MessageConverter converter) {
        BeanWrapper bean = new BeanWrapperImpl(converter);
        MessageProperties properties = new MessageProperties();
        Stream.of("classMapper", "javaTypeMapper")
                .filter(bean::isReadableProperty)
                .flatMap(name ->
                        bean.getPropertyValue(name) instanceof ClassMapper mapper ? Stream.of(mapper) : Stream.empty())
                .findFirst()
                .ifPresent(mapper -> mapper.fromClass(type, properties));
        return properties.getHeaders().get(HEADER) instanceof String id ? id : type.getName();
    }

    @Override
    public String typeId() {
        return typeId;
    }

    /** The converter chooses the content type of each message. This is Spring AMQP's for one that has none. */
    @Override
    public String contentType() {
        return MessageProperties.DEFAULT_CONTENT_TYPE;
    }

    @Override
    public Class<T> payloadClass() {
        return type;
    }

    @Override
    public byte[] encode(T payload) throws IOException {
        return write(payload, Message.to("", "", new byte[0])).payload();
    }

    @Override
    public T decode(byte[] bytes) throws IOException {
        return read(Body.of(Message.to("", "", bytes)));
    }

    @Override
    public Message write(T payload, Message empty) throws IOException {
        try {
            var converted = converter.toMessage(payload, new MessageProperties());
            return withProperties(empty.withPayload(converted.getBody()), converted.getMessageProperties());
        } catch (MessageConversionException e) {
            throw new IOException(e);
        }
    }

    @Override
    @SuppressWarnings("UnnecessarilyFullyQualified") // The library has a Message of its own.
    public T read(Body body) throws IOException {
        if (body.message().headers().containsKey(MessageProperties.SPRING_BATCH_FORMAT)) {
            throw new IOException("It is a batch of a BatchingRabbitTemplate, whose parts have no ids of their own");
        }
        var message = new org.springframework.amqp.core.Message(body.bytes(), properties(body));
        Object payload;
        try {
            payload = converter instanceof SmartMessageConverter smart
                    ? smart.fromMessage(message, ParameterizedTypeReference.forType(type))
                    : converter.fromMessage(message);
        } catch (MessageConversionException e) {
            throw new IOException(e);
        }
        if (!type.isInstance(payload)) {
            throw new IOException("The converter made no " + type.getName() + " of a message with the content type "
                    + message.getMessageProperties().getContentType());
        }
        return type.cast(payload);
    }

    private MessageProperties properties(Body body) throws IOException {
        Message message = body.message();
        MessageProperties properties = new MessageProperties();
        message.headers().forEach(properties::setHeader);
        // The sender must not choose what is loaded, however many packages the converter trusts.
        properties.getHeaders().keySet().removeAll(CLASS_HEADERS);
        properties.setHeader(HEADER, typeId);
        properties.setInferredArgumentType(type);
        properties.setContentType(requireNonNullElse(message.contentType(), MessageProperties.DEFAULT_CONTENT_TYPE));
        Optional.ofNullable(body.charset()).map(Charset::name).ifPresent(properties::setContentEncoding);
        Optional.ofNullable(message.id()).ifPresent(properties::setMessageId);
        Optional.ofNullable(message.type()).ifPresent(properties::setType);
        Optional.ofNullable(message.correlationId()).ifPresent(properties::setCorrelationId);
        Optional.ofNullable(message.replyTo()).ifPresent(properties::setReplyTo);
        Optional.ofNullable(message.appId()).ifPresent(properties::setAppId);
        Optional.ofNullable(message.timestamp()).map(Date::from).ifPresent(properties::setTimestamp);
        properties.setReceivedExchange(message.exchange());
        properties.setReceivedRoutingKey(message.routingKey());
        return properties;
    }

    private static Message withProperties(Message message, MessageProperties properties) {
        Map<String, @Nullable Object> headers = new LinkedHashMap<>();
        properties.getHeaders().forEach((name, value) -> headers.put(name, headerValue(value)));
        Date timestamp = properties.getTimestamp();
        String expiration = properties.getExpiration();
        return message.withHeaders(headers)
                .withContentType(properties.getContentType())
                .withContentEncoding(properties.getContentEncoding())
                .withId(properties.getMessageId())
                .withType(properties.getType() == null ? message.type() : properties.getType())
                .withCorrelationId(properties.getCorrelationId())
                .withReplyTo(properties.getReplyTo())
                .withAppId(properties.getAppId())
                .withPriority(properties.getPriority())
                .withPersistent(properties.getDeliveryMode() != MessageDeliveryMode.NON_PERSISTENT)
                .withTimestamp(timestamp == null ? null : timestamp.toInstant())
                .withTimeToLive(expiration == null ? null : Duration.ofMillis(Long.parseLong(expiration)));
    }

    /** RabbitTemplate sends as text what AMQP has no type for. */
    private static @Nullable Object headerValue(@Nullable Object value) {
        if (value == null
                || Stream.of(Number.class, Boolean.class, byte[].class, Date.class, List.class, Map.class)
                        .anyMatch(carried -> carried.isInstance(value))) {
            return value;
        }
        return value instanceof Class<?> named ? named.getName() : value.toString();
    }
}
