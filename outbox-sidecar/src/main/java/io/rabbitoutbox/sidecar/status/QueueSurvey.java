package io.rabbitoutbox.sidecar.status;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.topology.Unroutable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Counts the queues of an outbox. AMQP cannot list them, so it asks for those that are recorded, declared,
 * watched, or named after an inbox. It is for one thread.
 */
public final class QueueSurvey {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

    /** A pause or a resume can be this much older in the broker's counts than in the database's reading. */
    private static final Duration CONSUMER_GRACE = Duration.ofSeconds(25);

    private record Absence(long untilNanos, Duration pause) {}

    private final OutboxConfig config;
    private final Inspector inspector;

    /** The broker logs each question about a queue that it lacks, so such a queue is asked about ever more rarely. */
    private final Map<String, Absence> absent = new HashMap<>();

    /** Since when each work queue of a running subscription has lacked a consumer. */
    private final Map<String, Long> unconsumedSince = new HashMap<>();

    public QueueSurvey(OutboxConfig config, Inspector inspector) {
        this.config = config;
        this.inspector = inspector;
    }

    public QueueCounts read(Subscribers subscribers) {
        inspector.ping();
        QueueCounts counts = new QueueCounts(new ArrayList<>(), new ArrayList<>());
        Map<String, List<Duration>> exchanges = new TreeMap<>();
        config.topology.exchanges().stream()
                .filter(exchange -> exchange.unroutable() == Unroutable.CAPTURE)
                .forEach(exchange -> exchanges.put(exchange.name(), exchange.delays()));
        config.settings.watchedExchanges.forEach(name -> exchanges.putIfAbsent(name, config.settings.watchedDelays));
        exchanges.forEach((name, delays) -> counts.queues()
                .addAll(countWithCompanions(
                        name, Inspector.ofExchange(name, delays), !config.settings.watchedExchanges.contains(name))));

        subscribers.recorded().forEach(subscription -> countRecorded(subscription, counts));
        List<String> subscriptions = subscribers.guessed();

        Map<String, Boolean> needsConsumer = new TreeMap<>();
        config.settings.watchedQueues.forEach(name -> needsConsumer.put(name, true));
        config.topology
                .queues()
                .forEach(queue -> needsConsumer.put(queue.bound().name(), queue.needsConsumer()));
        Set<String> configured = Set.copyOf(needsConsumer.keySet());
        subscriptions.forEach(name -> needsConsumer.putIfAbsent(name, true));
        needsConsumer.keySet().removeIf(name -> counts.find(name).isPresent());
        needsConsumer.forEach((name, needed) -> {
            boolean hasLadder = subscriptions.contains(name) || config.settings.watchedQueues.contains(name);
            List<Inspector.Queue> queues = Inspector.ofQueue(name, config.settings.watchedDelays).stream()
                    .filter(queue ->
                            hasLadder || queue.role() == Inspector.Role.WORK || queue.role() == Inspector.Role.DEAD)
                    .toList();
            List<QueueCounts.Count> found = countWithCompanions(name, queues, configured.contains(name));
            counts.queues().addAll(found);
            if (found.isEmpty() && configured.contains(name)) {
                counts.problems().add("Queue " + Printable.quote(name) + " does not exist");
            } else if (needed
                    && !found.isEmpty()
                    && found.get(0).consumers() == 0
                    && found.get(0).messages() > 0) {
                counts.problems().add(noConsumer(name));
            }
        });
        return counts;
    }

    private void countRecorded(SubscriptionInfo subscription, QueueCounts counts) {
        boolean stopped = subscription.state() == SubscriptionInfo.State.PAUSED
                || subscription.state() == SubscriptionInfo.State.BREAKER_OPEN;
        for (QueueInfo queue : Stream.concat(subscription.queues().stream(), subscription.leftQueues().stream())
                .toList()) {
            Optional<BrokerPorts.Depth> found =
                    counts.find(queue.name()).isPresent() ? Optional.empty() : depthOfOptional(queue.name());
            String role = subscription.leftQueues().contains(queue)
                    ? "left"
                    : queue.role() == QueueInfo.Role.RETRY ? "rung" : Parse.name(queue.role());
            found.ifPresent(depth -> {
                counts.queues()
                        .add(new QueueCounts.Count(
                                queue.name(),
                                role,
                                queue.workQueue(),
                                false,
                                depth.messages(),
                                depth.consumers(),
                                subscription.name(),
                                stopped));
                boolean unconsumed = role.equals("work") && !stopped && depth.consumers() == 0 && depth.messages() > 0;
                if (hasLasted(queue.name(), unconsumed)
                        || (unconsumed && subscription.instances().isEmpty())) {
                    counts.problems().add(noConsumer(queue.name()));
                }
            });
        }
    }

    private boolean hasLasted(String queue, boolean unconsumed) {
        if (!unconsumed) {
            unconsumedSince.remove(queue);
            return false;
        }
        long since = unconsumedSince.computeIfAbsent(queue, name -> System.nanoTime());
        return System.nanoTime() - since >= CONSUMER_GRACE.toNanos();
    }

    private static String noConsumer(String queue) {
        return "Queue " + Printable.quote(queue) + " has no consumer, and messages wait in it";
    }

    /** Counts a work queue or a capture queue, and if that exists, the retry, delay and dead queues that go with it. */
    private List<QueueCounts.Count> countWithCompanions(String owner, List<Inspector.Queue> queues, boolean expected) {
        boolean ofExchange = queues.get(0).role() == Inspector.Role.CAPTURE;
        List<QueueCounts.Count> found = new ArrayList<>();
        for (Inspector.Queue queue : queues) {
            (expected && found.isEmpty() ? inspector.depth(queue.name()) : depthOfOptional(queue.name()))
                    .ifPresent(depth -> found.add(new QueueCounts.Count(
                            queue.name(),
                            Parse.name(queue.role()),
                            owner,
                            ofExchange,
                            depth.messages(),
                            depth.consumers(),
                            null,
                            false)));
            if (found.isEmpty()) {
                break;
            }
        }
        return found;
    }

    private Optional<BrokerPorts.Depth> depthOfOptional(String queue) {
        Absence absence = absent.get(queue);
        if (absence != null && System.nanoTime() - absence.untilNanos < 0) {
            return Optional.empty();
        }
        Optional<BrokerPorts.Depth> depth;
        try {
            depth = inspector.depth(queue);
        } catch (SetupException e) {
            // The login may not see this queue, which is no fault, since the configuration does not name it.
            depth = Optional.empty();
        }
        if (depth.isPresent()) {
            absent.remove(queue);
        } else {
            Duration pause = absence == null
                    ? FIRST_PAUSE
                    : Collections.min(List.of(absence.pause.multipliedBy(2), LONGEST_PAUSE));
            absent.put(queue, new Absence(System.nanoTime() + pause.toNanos(), pause));
        }
        return depth;
    }
}
