package io.rabbitoutbox.systemtests.setup;

import static io.rabbitoutbox.systemtests.support.PlainClient.withId;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Messages from the real shovel and MQTT plugins. It needs a broker of its own, so it runs only when it is named. */
class PluginsCheck {
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @Test
    void whatThePluginsDeliverFindsItsHandlerOrSaysWhatItLacks() throws Exception {
        InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, loopback)) {
            port = free.getLocalPort();
        }
        RabbitOptions options = RabbitOptions.defaults()
                .withPlugins("rabbitmq_mqtt", "rabbitmq_shovel")
                .withConfig("mqtt.listeners.tcp.1 = 127.0.0.1:" + port);
        try (RabbitServer broker = RabbitServer.startPrivate(options);
                Service service = new Service(Engine.H2, Rabbit.of(broker.uri()));
                PlainClient client = new PlainClient(broker.uri())) {
            shovel(broker, service, client);
            broker.addUser("sensor", "secret", "/", ".*", ".*", ".*");
            try (Socket socket = new Socket(loopback, port)) {
                mqtt(socket, service);
            }
        }
    }

    /** The management page's "Move messages" makes such a shovel. */
    private void shovel(RabbitServer broker, Service service, PlainClient client) throws Exception {
        client.queue("dead", Map.of());
        client.queue("work", Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", "dead"));
        client.channel.exchangeDeclare("orders", "topic", true);
        client.channel.queueBind("work", "orders", "#");
        client.publish("orders", "paid", withId("1"), "by its death");
        client.channel.basicReject(
                client.channel.basicGet("work", false).getEnvelope().getDeliveryTag(), false);
        client.publish("", "dead", withId("2").type("placed"), "by its type");
        client.publish("", "dead", withId("3"), "by nothing");
        eventually().until(() -> client.depth("dead") == 3);
        service.start(service.subscription("work")
                .queue(WorkQueue.existing("work"))
                .on(MessageType.of(Exchange.existing("orders"), "placed", Codec.text()), noting("placed"))
                .on(MessageType.of(Exchange.existing("orders"), "paid", Codec.text()), noting("paid")));

        broker.ctl("set_parameter", "shovel", "move", """
                {"src-uri": "amqp://", "src-queue": "dead", "src-delete-after": "queue-length",
                 "dest-uri": "amqp://", "dest-queue": "work"}""");

        assertThat(service.awaitParked(1).get(0).error()).contains("Several handlers");
        eventually()
                .untilAsserted(
                        () -> assertThat(handled).containsExactlyInAnyOrder("paid by its death", "placed by its type"));
    }

    private void mqtt(Socket socket, Service service) throws IOException {
        MessageType<String> readings = MessageType.of(Exchange.existing("amq.topic"), "sensors.*", Codec.text());
        service.start(service.subscription("plain").on(readings, noting("plain")));
        service.start(service.subscription("readings")
                .on(readings, noting("reading"))
                .idFrom(message -> new String(message.payload(), UTF_8)));

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream packet = new DataOutputStream(bytes);
        packet.writeUTF("MQTT");
        // Version 3.1.1; a user, a password and a clean session; no keep-alive.
        packet.write(new byte[] {4, (byte) 0xc2, 0, 0});
        for (String field : List.of("client", "sensor", "secret")) {
            packet.writeUTF(field);
        }
        send(socket, 0x10, bytes);
        assertThat(socket.getInputStream().readNBytes(4)).containsExactly(0x20, 2, 0, 0);
        packet.writeUTF("sensors/hall");
        packet.writeBytes("21.5");
        send(socket, 0x30, bytes);

        assertThat(service.awaitParked(2).get(1).error()).contains("MQTT has no message id", "idFrom");
        eventually().until(() -> handled.contains("reading 21.5"));
    }

    private static void send(Socket socket, int kind, ByteArrayOutputStream packet) throws IOException {
        socket.getOutputStream().write(new byte[] {(byte) kind, (byte) packet.size()});
        packet.writeTo(socket.getOutputStream());
        packet.reset();
    }

    private Handler<String> noting(String handler) {
        return (delivery, transaction) -> handled.add(handler + " " + delivery.payload());
    }
}
