package io.rabbitoutbox.spring;

import static io.rabbitoutbox.spring.OutboxProperties.ifSet;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.spring.transaction.ManagedTransactions;
import io.rabbitoutbox.spring.transaction.OutboxDataSource;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.StringUtils;

/** Builds the relay and the subscriptions from the application's beans, annotations and properties. */
record RuntimeFactory(
        ConfigurableListableBeanFactory beans,
        OutboxProperties properties,
        Store store,
        Broker broker,
        OutboxDataSource dataSource) {

    /** What this instance runs, none of it started. */
    record Parts(Map<String, Subscription> subscriptions, Map<String, Relay> relays) {}

    /** A closed relay or subscription cannot start again, so a restart is possible only if none of them is a bean. */
    boolean isRepeatable() {
        return beans.getBeanNamesForType(Relay.class).length + beans.getBeanNamesForType(Subscription.class).length
                == 0;
    }

    Parts build() {
        Map<String, List<ListenerMethod>> listeners = ListenerMethod.findAll(beans).stream()
                .collect(Collectors.groupingBy(ListenerMethod::subscription, TreeMap::new, Collectors.toList()));
        Map<String, Subscription> subscriptions = new TreeMap<>(beans.getBeansOfType(Subscription.class));
        checkNames(listeners.keySet(), subscriptions.keySet());
        subscriptions.keySet().removeIf(name -> !isEnabled(name));
        Set<MessageType<?>> consumed = new HashSet<>();
        listeners.forEach((name, methods) -> {
            if (isEnabled(name)) {
                subscriptions.put(name, subscription(name, methods));
                methods.forEach(method -> consumed.addAll(method.types()));
            }
        });
        if (!subscriptions.isEmpty()) {
            beans.getBeanProvider(ManagedTransactions.class).forEach(ManagedTransactions::requireManager);
        }
        if (!properties.relay().enabled()) {
            return new Parts(subscriptions, Map.of());
        }
        Map<String, Relay> own = beans.getBeansOfType(Relay.class);
        return new Parts(subscriptions, own.isEmpty() ? Map.of("relay", relay(listeners.keySet(), consumed)) : own);
    }

    private void checkNames(Set<String> listeners, Set<String> subscriptionBeans) {
        Set<String> known = new TreeSet<>(listeners);
        for (String name : subscriptionBeans) {
            if (!known.add(name)) {
                throw new SetupException(
                        SetupException.Code.OTHER,
                        "The Subscription bean " + Printable.quote(name) + " has the name of an @OutboxListener.",
                        "Rename one of them.");
            }
        }
        for (String name : properties.subscriptions().named().keySet()) {
            if (!known.contains(name)) {
                throw new SetupException(
                        SetupException.Code.OTHER,
                        "outbox.subscriptions.named has settings for " + Printable.quote(name)
                                + ", but the subscriptions are " + known + ".",
                        "Put a name with dots in [brackets].");
            }
        }
    }

    /** The settings for all subscriptions, followed by those for the named one. */
    private Stream<OutboxProperties.SubscriptionSettings> settings(String name) {
        OutboxProperties.Subscriptions all = properties.subscriptions();
        return Stream.concat(
                Stream.of(all.defaults()), Stream.ofNullable(all.named().get(name)));
    }

    private boolean isEnabled(String name) {
        return properties.subscriptions().enabled()
                && setting(name, OutboxProperties.SubscriptionSettings::enabled).orElse(true);
    }

    private <T> Optional<T> setting(String name, Function<OutboxProperties.SubscriptionSettings, @Nullable T> part) {
        return settings(name)
                .<T>flatMap(settings -> Stream.ofNullable(part.apply(settings)))
                .reduce((general, own) -> own);
    }

    private void addCircuitBreaker(String name, Subscription.Builder builder) {
        Optional<Integer> failures = setting(name, OutboxProperties.SubscriptionSettings::circuitBreakerFailures);
        Optional<Duration> interval = setting(name, OutboxProperties.SubscriptionSettings::circuitBreakerProbeInterval);
        if (setting(name, OutboxProperties.SubscriptionSettings::circuitBreaker)
                .orElse(failures.isPresent() || interval.isPresent())) {
            builder.circuitBreaker(
                    failures.orElse(Subscription.DEFAULT_BREAKER_FAILURES),
                    interval.orElse(Subscription.DEFAULT_BREAKER_PROBE_INTERVAL));
        }
    }

    private Subscription subscription(String name, List<ListenerMethod> methods) {
        Subscription.Builder builder = Subscription.builder(name, store, broker);
        methods.forEach(method -> method.addTo(builder, dataSource));
        if (agreed(name, methods, "ordered", OutboxListener::ordered)) {
            builder.ordered();
        }
        if (!agreed(name, methods, "requireId", OutboxListener::requireId)) {
            builder.idFrom(message -> StringUtils.hasLength(message.id()) ? message.id() : newId());
        }
        beans.getBeanProvider(WorkQueue.class).stream()
                .filter(queue -> queue.name().equals(name))
                .forEach(builder::queue);
        settings(name).forEach(settings -> settings.applyTo(builder));
        addCircuitBreaker(name, builder);
        beans.getBeanProvider(SubscriptionCustomizer.class)
                .orderedStream()
                .forEach(each -> each.customize(name, builder));
        return builder.build();
    }

    /** The time comes first, so that new rows go to the end of the inbox's index. */
    private static String newId() {
        return Long.toHexString(System.currentTimeMillis()) + "-" + UUID.randomUUID();
    }

    /** The value of an attribute of the annotation, which all methods of a subscription must share. */
    private static boolean agreed(
            String name, List<ListenerMethod> methods, String attribute, Predicate<OutboxListener> value) {
        long yes =
                methods.stream().map(ListenerMethod::annotation).filter(value).count();
        if (yes != 0 && yes != methods.size()) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    "The @OutboxListener methods of " + Printable.quote(name) + " disagree about " + attribute + ".",
                    "Give them the same value.");
        }
        return yes != 0;
    }

    /** A subscription declares its own exchanges. What those capture is parked by the relays that publish to them. */
    private Relay relay(Set<String> subscriptions, Set<MessageType<?>> consumed) {
        Relay.Builder builder = Relay.builder(store, broker);
        beans.getBeanProvider(Exchange.class).forEach(builder::declare);
        beans.getBeanProvider(MessageType.class).stream()
                .filter(type -> !consumed.contains(type) || type.exchange().unroutable() != Unroutable.CAPTURE)
                .forEach(type -> builder.declare(type.exchange()));
        beans.getBeanProvider(WorkQueue.class).stream()
                .filter(queue -> !subscriptions.contains(queue.name()))
                .forEach(builder::declare);
        OutboxProperties.RelaySettings settings = properties.relay();
        ifSet(settings.partitions(), builder::partitions);
        ifSet(settings.retryDelays(), delays -> builder.retryDelays(delays.toArray(Duration[]::new)));
        ifSet(settings.closeTimeout(), builder::closeTimeout);
        return (settings.collect() ? builder : builder.withoutCollector()).build();
    }
}
