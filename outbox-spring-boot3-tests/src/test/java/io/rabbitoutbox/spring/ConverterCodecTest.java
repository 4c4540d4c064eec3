package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.MessagePostProcessor;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.support.converter.AbstractMessageConverter;
import org.springframework.amqp.support.converter.ContentTypeDelegatingMessageConverter;
import org.springframework.amqp.support.converter.DefaultClassMapper;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.amqp.support.converter.SimpleMessageConverter;
import org.springframework.amqp.support.postprocessor.DeflaterPostProcessor;
import org.springframework.amqp.support.postprocessor.GZipPostProcessor;
import org.springframework.amqp.support.postprocessor.ZipPostProcessor;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.SpringBootVersion;

class ConverterCodecTest {
    private static final Name ZOE = new Name("Zoë");
    private static final AtomicBoolean TRAP_WAS_MADE = new AtomicBoolean();

    public record Name(String name) implements Serializable {}

    public record Trap(String name) {
        public Trap {
            TRAP_WAS_MADE.set(true);
        }
    }

    /** The converter for the Jackson that this Boot version prefers. It trusts every package. */
    static AbstractMessageConverter json() throws ReflectiveOperationException {
        String name = SpringBootVersion.getVersion().startsWith("3") ? "Jackson2Json" : "JacksonJson";
        return Class.forName(AbstractMessageConverter.class.getPackageName() + "." + name + "MessageConverter")
                .asSubclass(AbstractMessageConverter.class)
                .getConstructor(String[].class)
                .newInstance((Object) new String[] {"*"});
    }

    @Test
    void itWritesWhatTheConverterDoesAndKnowsItsMappedId() throws Exception {
        DefaultClassMapper mapper = new DefaultClassMapper();
        mapper.setIdClassMapping(Map.of("name.v1", Name.class));
        mapper.afterPropertiesSet();
        Codec<Name> codec = ConverterCodec.of(Name.class, with(json(), "classMapper", mapper));

        Message message = MessageType.of(Exchange.topic("x"), "named", codec).message(ZOE);

        assertThat(message.headers()).isEqualTo(Map.of("__TypeId__", "name.v1"));
        assertThat(((ConverterCodec<Name>) codec).typeId()).isEqualTo("name.v1");
        assertThat(List.of(message.type(), message.contentType(), message.contentEncoding()))
                .containsExactly("named", "application/json", "UTF-8");
        assertThat(codec.read(Body.of(message))).isEqualTo(ZOE);
        assertThat(codec.decode(codec.encode(ZOE))).isEqualTo(ZOE);
    }

    @Test
    void noHeaderChoosesTheClassThatIsMade() throws Exception {
        DefaultClassMapper trusting = new DefaultClassMapper();
        trusting.setTrustedPackages("*");
        MessageConverter byHeader = with(json(), "classMapper", trusting);
        Message message = Message.to("x", "k", "{\"name\": \"Zoë\"}".getBytes(UTF_8))
                .withContentType("application/json")
                .withHeader("__TypeId__", Trap.class.getName());

        for (MessageConverter converter : List.of(
                json(),
                with(json(), "typePrecedence", "TYPE_ID"),
                byHeader,
                new ContentTypeDelegatingMessageConverter(byHeader))) {
            assertThat(ConverterCodec.of(Name.class, converter).read(Body.of(message)))
                    .isEqualTo(ZOE);
        }
        assertThat(TRAP_WAS_MADE).isFalse();
    }

    @Test
    void whatThePostProcessorsCompressIsReadByEitherCodec() throws Exception {
        GZipPostProcessor withColon = new GZipPostProcessor();
        withColon.setEncodingDelimiter(":");
        MessageConverter latin = with(json(), "defaultCharset", "ISO-8859-1");

        for (MessagePostProcessor packer :
                List.of(new GZipPostProcessor(), withColon, new ZipPostProcessor(), new DeflaterPostProcessor())) {
            var sent = packer.postProcessMessage(latin.toMessage(ZOE, new MessageProperties()));
            Body body = Body.of(Message.to("x", "k", sent.getBody())
                    .withContentType(sent.getMessageProperties().getContentType())
                    .withContentEncoding(sent.getMessageProperties().getContentEncoding()));

            assertThat(ConverterCodec.of(Name.class, json()).read(body)).isEqualTo(ZOE);
            assertThat(Codec.json(Name.class).read(body)).isEqualTo(ZOE);
        }
    }

    @Test
    void javaSerializationIsReadOnlyForTheClassesThatTheConverterAllows() throws Exception {
        SimpleMessageConverter converter = new SimpleMessageConverter();
        Codec<Name> codec = ConverterCodec.of(Name.class, converter);
        Body body = Body.of(MessageType.of(Exchange.topic("x"), "named", codec).message(ZOE));

        assertThatThrownBy(() -> codec.read(body)).hasStackTraceContaining("unauthorized class");
        converter.addAllowedListPatterns(Name.class.getName());
        assertThat(codec.read(body)).isEqualTo(ZOE);
    }

    @Test
    void whatTheConverterLeavesAsBytesAndABatchAreRefused() throws Exception {
        Codec<Name> codec = ConverterCodec.of(Name.class, json());
        Message message = Message.to("x", "k", codec.encode(ZOE));

        assertThatThrownBy(() -> codec.read(Body.of(message.withContentType("text/csv"))))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("text/csv");
        assertThatThrownBy(() -> codec.read(Body.of(message.withHeader("springBatchFormat", "lengthHeader4"))))
                .hasMessageContaining("BatchingRabbitTemplate");
    }

    private static MessageConverter with(MessageConverter converter, String property, Object value) {
        new BeanWrapperImpl(converter).setPropertyValue(property, value);
        return converter;
    }
}
