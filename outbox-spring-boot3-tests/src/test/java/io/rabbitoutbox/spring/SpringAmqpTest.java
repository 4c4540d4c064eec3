package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.topology.Exchange;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.TopicExchange;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.amqp.support.converter.AbstractMessageConverter;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.transaction.annotation.Transactional;

/** The starter beside an application's existing Spring AMQP code. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SpringAmqpTest {
    private Host host;

    static class Existing {
        @Bean
        Declarables topology(@Value("${unique}") String name) {
            TopicExchange exchange = new TopicExchange(name);
            Queue audit = new Queue(name + ".audit");
            return new Declarables(
                    exchange, audit, BindingBuilder.bind(audit).to(exchange).with("greeting"));
        }

        @Bean
        AbstractMessageConverter json() throws ReflectiveOperationException {
            return ConverterCodecTest.json();
        }

        @Bean
        MessageType<Greeting> greeting(JsonCodecs json, @Value("${unique}") String exchange) {
            return MessageType.of(Exchange.existing(exchange), "greeting", json.of(Greeting.class));
        }
    }

    static class Audit {
        @Autowired
        InboxTemplate inbox;

        @Autowired
        JdbcTemplate jdbc;

        @RabbitListener(queues = "${unique}.audit")
        @Transactional
        public void audit(Greeting greeting, @Header(AmqpHeaders.MESSAGE_ID) String id) {
            inbox.runOnce("audit", id, () -> jdbc.update("INSERT INTO audit VALUES (?)", greeting.fullName()));
        }
    }

    static class Lenient {
        final List<String> names = new CopyOnWriteArrayList<>();

        @OutboxListener(value = "${unique}.lenient", requireId = false)
        void on(Greeting greeting) {
            names.add(greeting.fullName());
        }
    }

    @BeforeAll
    void start() {
        host = Host.of("Rabbit|Jackson", Existing.class, Audit.class, Greeting.Listener.class, Lenient.class)
                .with("spring.rabbitmq.listener.simple.default-requeue-rejected", false)
                .start();
        host.bean(JdbcTemplate.class).execute("CREATE TABLE audit (name text)");
    }

    @AfterAll
    void stop() {
        host.close();
    }

    @Test
    void aRabbitListenerGetsOurMessagesAndDropsDuplicates() {
        Message twice = Greeting.message(host, "twice").withId("same");
        host.enqueue(twice);
        host.awaitRows("audit WHERE name = 'twice'", 1);
        host.enqueue(twice.withOrderingKey("k"), Greeting.message(host, "last").withOrderingKey("k"));
        host.awaitRows("audit WHERE name = 'last'", 1);
        assertThat(host.rows("audit WHERE name = 'twice'")).isOne();
    }

    @Test
    void aSubscriptionGetsWhatRabbitTemplateSends() {
        host.bean(AbstractMessageConverter.class).setCreateMessageIds(true);
        host.bean(RabbitTemplate.class).convertAndSend(host.unique, "greeting", new Greeting("with id"));
        Host.eventually().until(() -> host.bean(Greeting.Listener.class).names.contains("with id"));
    }

    @Test
    void aMessageWithoutAnIdIsParkedUnlessTheListenerAllowsIt() {
        host.bean(AbstractMessageConverter.class).setCreateMessageIds(false);
        host.bean(RabbitTemplate.class).convertAndSend(host.unique, "greeting", new Greeting("no id"));
        Host.eventually().until(() -> host.bean(Lenient.class).names.contains("no id"));
        host.awaitRows("outbox_parked WHERE cause = 'NO_ID' AND subscription LIKE '%greeter'", 1);
    }
}
