package io.rabbitoutbox.amqp.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConfirmCallback;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.Message;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Confirm numbers, on a channel that counts a publish before it encodes it, as clients up to 5.35 do. */
class ConfirmChannelTest implements ConfirmChannel.Listener {
    private final List<String> outcomes = new ArrayList<>();
    private long nextNumber = 1;
    private ConfirmCallback acks;
    private ConfirmCallback nacks;

    @Test
    void aPublishThatCannotBeEncodedRetiresTheChannelSoThatNoLaterAckIsCreditedWrongly() throws IOException {
        ConfirmChannel channel = new ConfirmChannel(olderChannel(), this);
        for (PendingPublish publish : List.of(publish("before"), publish("unencodable"))) {
            assertThat(channel.admit(publish)).isTrue();
            channel.write(publish);
        }

        assertThat(channel.admit(publish("after"))).isFalse();
        acks.handle(1, true);

        assertThat(outcomes).containsExactly("unencodable REJECTED", "before CONFIRMED");
        assertThat(List.of(channel.isRetired(), channel.isIdle())).containsOnly(true);
    }

    @Test
    void aChannelThatKeepsGettingNacksIsRetired() throws IOException {
        ConfirmChannel channel = new ConfirmChannel(olderChannel(), this);

        await().until(() -> {
            PendingPublish publish = publish("refused");
            assertThat(channel.admit(publish)).isTrue();
            channel.write(publish);
            nacks.handle(nextNumber - 1, false);
            return channel.isRetired();
        });

        assertThat(outcomes).containsOnly("refused NACKED");
    }

    @Override
    public void settled(List<PendingPublish> publishes) {}

    @Override
    public void closed(List<PendingPublish> unconfirmed, ShutdownSignalException cause) {}

    @Override
    public void gone() {}

    private PendingPublish publish(String id) {
        return new PendingPublish(
                "",
                Message.to("", id, new byte[0]).withId(id),
                () -> true,
                outcome -> outcomes.add(id + " " + outcome.kind()));
    }

    private Channel olderChannel() {
        return (Channel) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Channel.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("addConfirmListener")) {
                        acks = (ConfirmCallback) arguments[0];
                        nacks = (ConfirmCallback) arguments[1];
                    } else if (method.getName().equals("basicPublish")) {
                        nextNumber++;
                        if (arguments[1].equals("unencodable")) {
                            throw new IllegalArgumentException("Content headers exceeded max frame size");
                        }
                    }
                    return Map.of("isOpen", true, "getNextPublishSeqNo", nextNumber)
                            .get(method.getName());
                });
    }
}
