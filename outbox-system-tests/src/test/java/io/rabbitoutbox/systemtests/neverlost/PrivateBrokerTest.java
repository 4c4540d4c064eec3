package io.rabbitoutbox.systemtests.neverlost;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** TLS, logins, permissions, size limits and alarms, which need a broker of their own. */
class PrivateBrokerTest {
    @AutoClose
    private static final RabbitServer BROKER = RabbitServer.startPrivate(
            RabbitOptions.defaults().withTls("localhost").withConfig("max_message_size = 100000"));

    @AutoClose
    private final PlainClient client = new PlainClient(BROKER.uri());

    @Test
    void tlsVerifiesTheChainAndTheHostName() throws Exception {
        String named = BROKER.tlsUri().replace("127.0.0.1", "localhost");
        String queue = client.queue();
        try (Service service = new Service(
                Engine.H2, Rabbit.builder(named).tls(BROKER.sslContext()).build())) {
            service.start(service.relay());
            service.enqueue(Messages.toQueue(queue, ""));
            service.awaitEmptyOutbox();
            assertThat(client.depth(queue)).isOne();
        }
        assertRefused(Rabbit.builder(named), "certificate that was not accepted");
        assertRefused(
                Rabbit.builder(named.replace("localhost", "127.0.0.1")).tls(BROKER.sslContext()),
                "subject alternative name");
    }

    /** The broker loses the timer in a race. Here, the queue's process is made to swallow its message. */
    @Test
    void aRungThatHasLostItsTimerIsRestarted() throws Exception {
        String name = Service.unique("s");
        try (Service service = new Service(Engine.H2, Rabbit.of(BROKER.uri()))) {
            service.start(service.subscription(name)
                    .retryDelays(Duration.ofMillis(1900))
                    .onAny(Codec.text(), (delivery, transaction) -> {}));
            client.publish("", name + ".retry.1900ms", PlainClient.withId("waiting"), "");

            BROKER.ctl("eval", """
                    {ok, Queue} = rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"%s.retry.1900ms">>)),
                    Swallow = fun(State) -> receive {timeout, _, {timeout, expire_msgs}} -> State after 2000 -> State end end,
                    sys:replace_state(amqqueue:get_pid(Queue), Swallow), ok.""".formatted(name));

            Service.eventually()
                    .untilAsserted(() -> assertThat(service.count("handled")).isOne());
        }
    }

    @Test
    void aWrongLoginOrVirtualHostIsNamedWithoutThePassword() {
        assertRefused(Rabbit.builder(BROKER.uri()).credentials("nobody", "s3cret"), "refused the login of 'nobody'");
        assertRefused(Rabbit.builder(BROKER.uri()).virtualHost("absent"), "refused the virtual host 'absent'");
    }

    @Test
    void aLoginWithoutTheDefaultExchangeIsToldWhatItIsFor() {
        String uri = BROKER.addUser("narrow", "secret", "/", ".*", "^(?!amq)", ".*");
        try (Service service = new Service(Engine.H2, Rabbit.of(uri))) {
            assertThatThrownBy(() -> service.start(service.relay().declare(Exchange.topic(Service.unique("x")))))
                    .hasMessageContaining("Grant write on amq.default");
        }
    }

    @Test
    void aLoginThatMayNotConfigureOnlyVerifiesAndRetriesAnotherUsersMessage() throws Exception {
        String limited = BROKER.addUser("limited", "secret", "/", "^$", "^(?!forbidden)", ".*");
        String name = Service.unique("s");
        MessageType<String> type = MessageType.of(Exchange.direct(Service.unique("x")), "key", Codec.text());
        List<String> senders = new CopyOnWriteArrayList<>();
        Function<Service, Subscription.Builder> subscription =
                service -> service.subscription(name).on(type, (delivery, transaction) -> {
                    senders.add(String.valueOf(delivery.message().userId()));
                    if (delivery.attempt() == 1) {
                        throw new IOException();
                    }
                });
        try (Service admin = new Service(Engine.H2, Rabbit.of(BROKER.uri()))) {
            try (Service declaring = admin.twin(Rabbit.of(limited), pool -> {});
                    Service early =
                            admin.twin(Rabbit.builder(limited).verifyOnly().build(), pool -> {})) {
                assertThatThrownBy(() -> declaring.start(subscription.apply(declaring)))
                        .hasMessageContaining("verifyOnly()");
                assertThatThrownBy(() -> early.start(subscription.apply(early))).hasMessageContaining("NOT_FOUND");
            }
            admin.start(subscription.apply(admin)).close();
            client.channel.exchangeDeclare("forbidden", "fanout");

            Service service = admin.twin(Rabbit.builder(limited).verifyOnly().build(), pool -> {});
            service.start(subscription.apply(service));
            service.start(service.relay().declare(type.exchange()).retryDelays());
            String owner = new URI(BROKER.uri()).getUserInfo().split(":", -1)[0];
            client.publish(
                    type.exchange().name(), "key", PlainClient.withId("one").userId(owner), "");
            service.enqueue(Message.to("forbidden", "", new byte[0]));

            Service.eventually().until(() -> service.count("handled") == 1);
            assertThat(senders).containsExactly(owner, owner);
            assertThat(service.awaitParked(1).get(0).error()).contains("ACCESS_REFUSED");
        }
    }

    @Test
    void aBodyOverTheBrokersLimitIsParkedAlone() throws Exception {
        String queue = client.queue();
        try (Service service = new Service(Engine.H2, Rabbit.of(BROKER.uri()))) {
            service.enqueue(Messages.numbered(
                    20,
                    n -> Message.to("", queue, new byte[n == 10 ? 100_001 : 5000])
                            .withId("m" + n)));
            service.start(service.relay().retryDelays());

            service.awaitEmptyOutbox();
            assertThat(service.parked())
                    .extracting(ParkedMessage::messageId, ParkedMessage::cause)
                    .containsExactly(tuple("m10", ParkCause.REJECTED));
            assertThat(client.depth(queue)).isGreaterThanOrEqualTo(19);
        }
    }

    @Test
    void anAlarmSpendsNoAttemptsStopsNoHealthyMessageAndDoesNotHangClose() throws Exception {
        String name = Service.unique("s");
        String other = client.queue();
        Rabbit rabbit =
                Rabbit.builder(BROKER.uri()).confirmTimeout(ofSeconds(1)).build();
        try (Service service = new Service(Engine.H2, rabbit)) {
            Relay relay = service.start(
                    service.relay().declare(WorkQueue.quorum(name)).retryDelays());
            service.enqueue(
                    Messages.numbered(20, n -> Messages.toQueue(name, "").withId("m" + n)));
            service.awaitEmptyOutbox();

            try (Fault alarm = BROKER.memoryAlarm()) {
                service.enqueue(Messages.numbered(200, n -> Message.to("", other, new byte[90_000])));
                Service.eventually()
                        .untilAsserted(
                                () -> assertThat(relay.health().toString()).contains("blocked publishing"));
                service.own(service.subscription(name)
                                .concurrency(1)
                                .onAny(Codec.text(), (delivery, transaction) -> {
                                    if (delivery.id().equals("m0") && delivery.attempt() == 1) {
                                        throw new IOException();
                                    }
                                })
                                .build())
                        .start();
                Service.eventually().until(() -> service.count("handled") == 19);

                try (Service closing = new Service(Engine.H2, Rabbit.of(BROKER.uri()))) {
                    Relay blocked = closing.start(closing.relay());
                    closing.enqueue(Messages.numbered(200, n -> Message.to("", "nowhere", new byte[90_000])));
                    Service.eventually().until(() -> blocked.health().toString().contains("blocked publishing"));
                }
            }

            service.awaitEmptyOutbox();
            Service.eventually().until(() -> service.count("handled") == 20);
            assertThat(service.parked()).isEmpty();
            assertThat(client.depth(other)).isGreaterThanOrEqualTo(200);
        }
    }

    private static void assertRefused(Rabbit.Builder rabbit, String reason) {
        try (Service service = new Service(Engine.H2, rabbit.build())) {
            assertThatThrownBy(() -> service.start(service.relay()))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining(reason)
                    .hasMessageNotContaining("s3cret");
        }
    }
}
