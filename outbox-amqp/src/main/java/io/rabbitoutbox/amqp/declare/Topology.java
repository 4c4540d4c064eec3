package io.rabbitoutbox.amqp.declare;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.amqp.connection.BrokerConnection;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.Refusals;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Declares or verifies exchanges and queues, each target before what leads to it. It never deletes anything. */
public final class Topology {
    private interface Steps {
        void run(Declaration declaration) throws IOException;
    }

    private final ConnectionPool pool;
    private final boolean verifyOnly;
    private final IdleQueues idleQueues;
    private final BindingMarkers markers;
    private final Set<String> orderedQuorumQueues = ConcurrentHashMap.newKeySet();

    /** Shared exchanges that have an alternate exchange. The broker logs each refusal, so they are then only verified. */
    private final Set<Exchange> withAlternate = ConcurrentHashMap.newKeySet();

    /** For each work queue that someone else declared, this is true until it has been shown to be no stream. */
    private final Map<String, Boolean> mayBeStream = new ConcurrentHashMap<>();

    public Topology(ConnectionPool pool, boolean verifyOnly) {
        this.pool = pool;
        this.verifyOnly = verifyOnly;
        this.idleQueues = new IdleQueues(pool);
        this.markers = new BindingMarkers(pool);
    }

    public Declared declare(Exchange exchange) {
        String name = exchange.name();
        if (name.isEmpty()) {
            return () -> true;
        } else if (exchange.kind() == Exchange.Kind.EXISTING) {
            return verify(exchange);
        } else if (exchange.isShared()) {
            return declareShared(exchange);
        }
        return create(exchange);
    }

    private Declared verify(Exchange exchange) {
        return run(exchange.toString(), declaration -> declaration.existingExchange(exchange.name()));
    }

    /** The broker compares the alternate exchange last, so all else is alike if it objects to that. */
    private Declared declareShared(Exchange exchange) {
        try {
            return withAlternate.contains(exchange) ? verify(exchange) : create(exchange);
        } catch (SetupException e) {
            if (e.code() == Code.NOT_DECLARED && withAlternate.remove(exchange)) {
                return declareShared(exchange);
            } else if (!Refusals.isAboutAlternateExchange(e)) {
                throw e;
            }
            withAlternate.add(exchange);
            return verify(exchange);
        }
    }

    private Declared create(Exchange exchange) {
        String name = exchange.name();
        return run(exchange.toString(), declaration -> {
            Map<String, Object> arguments = Map.of();
            if (exchange.unroutable() == Unroutable.CAPTURE) {
                String capture = Names.capture(name);
                // A captured message keeps its time to live, so it needs somewhere to expire to.
                declaration.idleQueue(Names.dead(capture), QueueArguments.plain(), null);
                declaration.idleQueue(capture, QueueArguments.deadLetteringTo(Names.dead(capture)), null);
                declaration.fanoutInto(capture);
                arguments = Map.of("alternate-exchange", capture);
            }
            declaration.exchange(name, exchange.kind().name().toLowerCase(Locale.ROOT), arguments);
            for (Duration delay : exchange.delays()) {
                String rung = Names.delayRung(name, delay);
                declaration.idleQueue(rung, QueueArguments.delayRung(name, delay), delay);
                declaration.fanoutInto(rung);
            }
        });
    }

    public Declared declare(WorkQueue queue, boolean ordered) {
        String name = queue.name();
        if (ordered && queue.kind() == WorkQueue.Kind.QUORUM) {
            orderedQuorumQueues.add(name);
        }
        if (verifyOnly || queue.kind() == WorkQueue.Kind.EXISTING) {
            mayBeStream.putIfAbsent(name, true);
        }
        List<Binding> bindings = verifyOnly ? List.of() : queue.bindings();
        // The markers come first, so that they also show an exchange that is deleted while the queue is being bound.
        Declared marked = markers.declare(name, bindings);
        Declared declared = run(queue.toString(), declaration -> {
            if (queue.kind() == WorkQueue.Kind.EXISTING) {
                declaration.existingQueue(name);
            } else {
                declaration.idleQueue(Names.dead(name), QueueArguments.plain(), null);
                declaration.queue(name, QueueArguments.work(queue, ordered));
            }
            for (Binding binding : bindings) {
                declaration.channel.queueBind(name, binding.exchange().name(), binding.key(), binding.arguments());
            }
        });
        return () -> marked.isIntact() && declared.isIntact();
    }

    /** Rungs feed a queue with no limit, because one message that its target refuses can stall a rung for minutes. */
    public Declared declareLadder(String queue, Collection<Duration> delays) {
        refuseStream(queue);
        String due = Names.due(queue);
        return run("the retry ladder of queue " + Text.quote(queue), declaration -> {
            declaration.queue(due, QueueArguments.plain());
            for (Duration delay : delays) {
                declaration.idleQueue(Names.retryRung(queue, delay), QueueArguments.retryRung(due, delay), delay);
            }
        });
    }

    public boolean isOrderedQuorumQueue(Source source) {
        return source.kind() == Source.Kind.WORK && orderedQuorumQueues.contains(source.owner());
    }

    /** Whether a queue exists and has a leader. */
    public boolean answers(String queue) {
        try {
            run("queue " + Text.quote(queue), declaration -> declaration.existingQueue(queue));
            return true;
        } catch (OutboxException e) {
            // The next check of the topology reports it.
            return false;
        }
    }

    /** Only a stream accepts a consumer with an offset. The broker logs the refusal, so it is asked only once. */
    private void refuseStream(String queue) {
        if (mayBeStream.getOrDefault(queue, false)) {
            boolean stream = pool.request("consume from queue " + Text.quote(queue), (connection, channel) -> {
                try {
                    channel.basicQos(1);
                    channel.basicConsume(queue, false, Map.of("x-stream-offset", "next"), new DefaultConsumer(channel));
                    return true;
                } catch (IOException e) {
                    if (BrokerErrors.code(e) == AMQP.PRECONDITION_FAILED) {
                        return false;
                    }
                    throw e;
                }
            });
            mayBeStream.put(queue, stream);
            if (stream) {
                throw new SetupException(
                        Code.BROKER_REFUSED, "The queue " + Text.quote(queue) + " is a stream.", Refusals.NO_STREAMS);
            }
        }
    }

    private Declared run(String subject, Steps steps) {
        Declaration done = pool.request((verifyOnly ? "verify " : "declare ") + subject, (connection, channel) -> {
            Declaration declaration = new Declaration(subject, connection, channel);
            steps.run(declaration);
            return declaration;
        });
        done.keepIdleQueuesInUse();
        return done;
    }

    /** Declares on one channel, and remembers the names so that it can check them later by passive declarations. */
    private final class Declaration implements Declared {
        private final String subject;
        private final BrokerConnection declaredOn;
        private final Channel channel;
        private final List<String> exchanges = new ArrayList<>();

        /** The queues, each with the counts that the broker last gave. */
        private final Map<String, AMQP.Queue.DeclareOk> queues = new LinkedHashMap<>();

        /** The queues that may have no consumer, each with its delay if it is a rung. */
        private final Map<String, @Nullable Duration> idle = new LinkedHashMap<>();

        Declaration(String subject, BrokerConnection declaredOn, Channel channel) {
            this.subject = subject;
            this.declaredOn = declaredOn;
            this.channel = channel;
        }

        @Override
        public boolean isIntact() {
            if (!declaredOn.isOpen()) {
                // The next connection may reach a broker that has lost its definitions.
                return false;
            }
            boolean intact = pool.isAccepted("check " + subject, checking -> {
                for (String exchange : exchanges) {
                    checking.exchangeDeclarePassive(exchange);
                }
                for (var queue : queues.entrySet()) {
                    queue.setValue(checking.queueDeclarePassive(queue.getKey()));
                }
            });
            if (intact) {
                keepIdleQueuesInUse();
            }
            return intact;
        }

        void keepIdleQueuesInUse() {
            queues.forEach((name, counts) -> {
                if (idle.containsKey(name)) {
                    idleQueues.keepInUse(counts, idle.get(name), declaredOn.version());
                }
            });
        }

        void existingExchange(String name) throws IOException {
            channel.exchangeDeclarePassive(name);
            exchanges.add(name);
        }

        void exchange(String name, String type, Map<String, Object> arguments) throws IOException {
            if (verifyOnly) {
                existingExchange(name);
            } else {
                channel.exchangeDeclare(name, type, true, false, arguments);
                exchanges.add(name);
            }
        }

        /** Declares a fanout exchange that is named like a queue and leads to it. */
        void fanoutInto(String queue) throws IOException {
            exchange(queue, "fanout", Map.of());
            if (!verifyOnly) {
                channel.queueBind(queue, queue, "");
            }
        }

        void existingQueue(String name) throws IOException {
            queues.put(name, channel.queueDeclarePassive(name));
        }

        void queue(String name, Map<String, Object> arguments) throws IOException {
            if (verifyOnly) {
                existingQueue(name);
            } else {
                queues.put(name, channel.queueDeclare(name, true, false, false, arguments));
            }
        }

        void idleQueue(String name, Map<String, Object> arguments, @Nullable Duration delay) throws IOException {
            queue(name, arguments);
            idle.put(name, delay);
        }
    }
}
