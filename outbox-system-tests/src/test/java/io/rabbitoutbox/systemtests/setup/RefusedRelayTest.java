package io.rabbitoutbox.systemtests.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.Diagnostics;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Set-ups under which a relay would hide, misroute or reorder messages. */
class RefusedRelayTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @Test
    void rowLevelSecurityIsRefusedUnlessAPolicyShowsTheRelayEveryRow() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            JdbcStore store =
                    JdbcStore.of(service.login("SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public"));
            Relay running = service.start(Relay.builder(store, service.rabbit));
            service.execute("ALTER TABLE outbox_message ENABLE ROW LEVEL SECURITY");
            service.execute("CREATE POLICY tenant ON outbox_message USING (exchange = 'mine')");
            service.enqueue(Messages.toQueue(client.queue(), ""));

            assertThatThrownBy(
                            () -> Relay.builder(store, service.rabbit).build().start())
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("Row-level security", "outbox_message");
            assertThat(store.port(Diagnostics.class).problems())
                    .singleElement()
                    .asString()
                    .contains("Row-level security");
            Service.eventually()
                    .untilAsserted(() -> assertThat(running.health().toString()).contains("Row-level security"));

            service.execute("CREATE POLICY relay ON outbox_message USING (true)");
            service.awaitEmptyOutbox();
            Service.eventually().until(() -> running.health().isUp());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"CACHE 20", "CYCLE", "INCREMENT BY -1"})
    void aSequenceThatDoesNotRiseIsRefused(String option) {
        try (Service service = new Service(Engine.POSTGRES)) {
            service.execute("ALTER TABLE outbox_message ALTER COLUMN id SET " + option);

            Throwable refusal = catchThrowable(() -> service.relay().build().start());
            assertThat(refusal).isInstanceOf(SetupException.class).hasMessageContaining("out of order");
            service.execute(refusal.getMessage().substring(refusal.getMessage().indexOf("ALTER")));
            assertThat(service.start(service.relay()).health().isUp()).isTrue();
        }
    }

    @Test
    void aRelayForAnotherDestinationWaitsUntilTheRunningOnesHaveStopped() throws Exception {
        try (RabbitServer broker =
                        RabbitServer.startPrivate(RabbitOptions.defaults().withConfig("cluster_name = second"));
                Service service = new Service(Engine.POSTGRES, Rabbit.of(broker.uri()))) {
            Relay running = service.start(service.relay());
            try (TcpProxy otherAddress = TcpProxy.to(broker.host(), broker.port());
                    Service twin = service.twin(Rabbit.of(broker.uriVia(otherAddress.port())), pool -> {})) {
                assertThat(twin.start(twin.relay()).health().isUp()).isTrue();
            }
            broker.ctl("set_cluster_name", "another node's own name");
            try (Service sameAddress = service.twin(Rabbit.of(broker.uri()), pool -> {})) {
                assertThat(sameAddress.start(sameAddress.relay()).health().isUp())
                        .isTrue();
            }
            try (Service otherVirtualHost = service.twin(Rabbit.of(broker.addVhost("b")), pool -> {})) {
                assertThatThrownBy(() -> otherVirtualHost.start(otherVirtualHost.relay()))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContainingAll("virtual host 'b'", "virtual host '/'");
            }
            Service otherBroker = service.twin();
            assertThatThrownBy(() -> otherBroker.start(otherBroker.relay()))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("cluster 'second'");
            assertThat(running.health().isUp()).isTrue();

            running.close();
            String queue = client.queue();
            service.enqueue(Messages.toQueue(queue, "moved"));
            Service.eventually().until(() -> client.depth(queue) == 1);
        }
    }
}
