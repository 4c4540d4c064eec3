package io.rabbitoutbox.amqp.declare;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.Refusals;
import io.rabbitoutbox.amqp.declare.IdleQueues.Found;
import io.rabbitoutbox.amqp.versions.BrokerVersion;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Declares or verifies exchanges and queues, each target before what leads to it. It never deletes anything. */
public final class Topology {
    private static final int DELIVERY_LIMIT = 100;

    /** In effect none. RabbitMQ 4 has a limit by default, and 3.x takes -1 for a limit that is always exceeded. */
    private static final int NO_DELIVERY_LIMIT = 1_000_000_000;

    /** Declarations, which list the queues that may have no consumer. */
    private interface Steps {
        void run(Channel channel, List<Found> idle) throws IOException;
    }

    private final ConnectionPool consuming;
    private final boolean verifyOnly;
    private final IdleQueues idleQueues;
    private final Set<String> orderedQuorumQueues = ConcurrentHashMap.newKeySet();

    /** Has the work queues that someone else declared. */
    private final Map<String, Boolean> mayBeStream = new ConcurrentHashMap<>();

    public Topology(ConnectionPool consuming, boolean verifyOnly) {
        // A queue that has no leader makes declarations hang, and their connection is then dropped.
        this.consuming = consuming.sibling("declaring");
        this.verifyOnly = verifyOnly;
        this.idleQueues = new IdleQueues(this.consuming);
    }

    public void declare(Exchange exchange) {
        String name = exchange.name();
        if (name.isEmpty()) {
            return;
        }
        run(exchange.toString(), (channel, idle) -> {
            if (exchange.kind() == Exchange.Kind.EXISTING) {
                channel.exchangeDeclarePassive(name);
                return;
            }
            Map<String, Object> arguments = new HashMap<>();
            if (exchange.unroutable() == Unroutable.CAPTURE) {
                String capture = Names.capture(name);
                // A captured message keeps its time to live, so it needs somewhere to expire to.
                idle.add(new Found(queue(channel, Names.dead(capture), keeping()), null));
                idle.add(new Found(fanoutQueue(channel, capture, deadLettering(Names.dead(capture), keeping())), null));
                arguments.put("alternate-exchange", capture);
            }
            exchange(channel, name, exchange.kind().name().toLowerCase(Locale.ROOT), arguments);
            for (Duration delay : exchange.delays()) {
                // With no routing key of its own, the rung keeps the message's.
                Map<String, Object> rung = rung(delay);
                rung.put("x-dead-letter-exchange", name);
                idle.add(new Found(fanoutQueue(channel, Names.delayRung(name, delay), rung), delay));
            }
        });
    }

    public void declare(WorkQueue queue, boolean ordered) {
        if (ordered && queue.kind() == WorkQueue.Kind.QUORUM) {
            orderedQuorumQueues.add(queue.name());
        }
        if (verifyOnly || queue.kind() == WorkQueue.Kind.EXISTING) {
            mayBeStream.putIfAbsent(queue.name(), true);
        }
        run(queue.toString(), (channel, idle) -> {
            if (queue.kind() == WorkQueue.Kind.EXISTING) {
                channel.queueDeclarePassive(queue.name());
            } else {
                idle.add(new Found(queue(channel, Names.dead(queue.name()), keeping()), null));
                queue(channel, queue.name(), arguments(queue, ordered));
            }
            for (Binding binding : verifyOnly ? List.<Binding>of() : queue.bindings()) {
                channel.queueBind(queue.name(), binding.exchange().name(), binding.key(), binding.arguments());
            }
        });
    }

    /** Rungs feed a queue with no limit, because one message that its target refuses can stall a rung for minutes. */
    public void declareLadder(String queue, Collection<Duration> delays) {
        refuseStream(queue);
        run("the retry ladder of queue " + Text.quote(queue), (channel, idle) -> {
            queue(channel, Names.due(queue), keeping());
            for (Duration delay : delays) {
                Map<String, Object> rung = deadLettering(Names.due(queue), rung(delay));
                idle.add(new Found(queue(channel, Names.retryRung(queue, delay), rung), delay));
            }
        });
    }

    public boolean isOrderedQuorumQueue(Source source) {
        return source.kind() == Source.Kind.WORK && orderedQuorumQueues.contains(source.owner());
    }

    public boolean answers(String queue) {
        try {
            run("queue " + Text.quote(queue), (channel, idle) -> channel.queueDeclarePassive(queue));
            return true;
        } catch (OutboxException e) {
            // The next declaration reports it.
            return false;
        }
    }

    /** Only a stream accepts a consumer with an offset. The broker logs the refusal, so it is asked only once. */
    private void refuseStream(String queue) {
        if (mayBeStream.getOrDefault(queue, false)) {
            boolean stream = consuming.onChannel("consume from queue " + Text.quote(queue), (link, channel) -> {
                try {
                    channel.basicQos(1);
                    channel.basicConsume(queue, false, Map.of("x-stream-offset", "next"), new DefaultConsumer(channel));
                } catch (IOException e) {
                    if (BrokerErrors.code(e) == AMQP.PRECONDITION_FAILED) {
                        return false;
                    }
                    throw e;
                }
                link.finish(channel::close);
                return true;
            });
            mayBeStream.put(queue, stream);
            if (stream) {
                throw new SetupException(
                        Code.BROKER_REFUSED, "The queue " + Text.quote(queue) + " is a stream.", Refusals.NO_STREAMS);
            }
        }
    }

    private static Map<String, Object> arguments(WorkQueue queue, boolean ordered) {
        Map<String, Object> arguments = deadLettering(Names.dead(queue.name()), keeping());
        if (!ordered) {
            arguments.put("x-delivery-limit", queue.deliveryLimit() > 0 ? queue.deliveryLimit() : DELIVERY_LIMIT);
        } else {
            arguments.put("x-single-active-consumer", true);
        }
        if (queue.kind() == WorkQueue.Kind.CLASSIC) {
            arguments.put("x-queue-type", "classic");
            arguments.remove("x-delivery-limit");
        }
        if (queue.kind() == WorkQueue.Kind.CLASSIC || queue.dropsHead()) {
            arguments.remove("x-dead-letter-strategy");
        }
        if (queue.dropsHead()) {
            arguments.put("x-overflow", "drop-head");
        }
        if (queue.maxLength() > 0) {
            arguments.put("x-max-length", queue.maxLength());
        }
        if (!queue.timeToLive().isZero()) {
            arguments.put("x-message-ttl", queue.timeToLive().toMillis());
        }
        if (queue.maxPriority() > 0) {
            arguments.put("x-max-priority", queue.maxPriority());
        }
        return arguments;
    }

    /** A queue that keeps its messages however often they are redelivered. */
    private static Map<String, Object> keeping() {
        return new HashMap<>(Map.of("x-queue-type", "quorum", "x-delivery-limit", NO_DELIVERY_LIMIT));
    }

    private static Map<String, Object> rung(Duration delay) {
        Map<String, Object> arguments = atLeastOnce(keeping());
        arguments.put("x-message-ttl", delay.toMillis());
        return arguments;
    }

    private static Map<String, Object> deadLettering(String target, Map<String, Object> arguments) {
        arguments.put("x-dead-letter-exchange", "");
        arguments.put("x-dead-letter-routing-key", target);
        return atLeastOnce(arguments);
    }

    /** The broker silently falls back to at-most-once without the overflow setting. */
    private static Map<String, Object> atLeastOnce(Map<String, Object> arguments) {
        arguments.put("x-dead-letter-strategy", "at-least-once");
        arguments.put("x-overflow", "reject-publish");
        return arguments;
    }

    private AMQP.Queue.DeclareOk fanoutQueue(Channel channel, String name, Map<String, Object> arguments)
            throws IOException {
        AMQP.Queue.DeclareOk declared = queue(channel, name, arguments);
        exchange(channel, name, "fanout", Map.of());
        if (!verifyOnly) {
            channel.queueBind(name, name, "");
        }
        return declared;
    }

    private void exchange(Channel channel, String name, String type, Map<String, Object> arguments) throws IOException {
        if (verifyOnly) {
            channel.exchangeDeclarePassive(name);
        } else {
            channel.exchangeDeclare(name, type, true, false, arguments);
        }
    }

    private AMQP.Queue.DeclareOk queue(Channel channel, String name, Map<String, Object> arguments) throws IOException {
        return verifyOnly
                ? channel.queueDeclarePassive(name)
                : channel.queueDeclare(name, true, false, false, arguments);
    }

    private void run(String subject, Steps steps) {
        List<Found> idle = new ArrayList<>();
        BrokerVersion version =
                consuming.onChannel((verifyOnly ? "verify " : "declare ") + subject, (link, channel) -> {
                    steps.run(channel, idle);
                    link.finish(channel::close);
                    return link.version();
                });
        idle.forEach(found -> idleQueues.keepInUse(found, version));
    }
}
