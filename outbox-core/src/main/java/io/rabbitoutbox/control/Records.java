package io.rabbitoutbox.control;

import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.store.ControlStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The records of all subscriptions at one moment, and what follows from them: what is in use, and what is left behind. */
final class Records {
    private record Queue(String name, Role role, String workQueue, Duration delay) implements QueueInfo {
        static Queue of(Source source) {
            return new Queue(source.name(), Role.valueOf(source.kind().name()), source.owner(), source.delay());
        }
    }

    record Binding(String queue, Layout.Bound bound) {
        BindingInfo info() {
            record Info(String queue, String exchange, String key, Map<String, Object> arguments)
                    implements BindingInfo {}
            return new Info(queue, bound.exchange(), bound.key(), bound.arguments());
        }
    }

    record Paused(Instant since, String who, @Nullable String reason) implements Pause {}

    private record Result(List<QueueInfo> queues, List<BindingInfo> bindings, long moved, long parked)
            implements Retired {}

    private record Running(
            String id,
            String host,
            Instant startedAt,
            String queue,
            @Nullable Instant breakerOpenSince) implements InstanceInfo {}

    private record Description(
            String name,
            State state,
            @Nullable Pause pause,
            List<InstanceInfo> instances,
            @Nullable String queue,
            boolean ordered,
            boolean hasCircuitBreaker,
            List<Duration> retryDelays,
            List<QueueInfo> queues,
            List<BindingInfo> bindings,
            List<QueueInfo> leftQueues,
            List<BindingInfo> leftBindings)
            implements SubscriptionInfo {}

    /** The instances whose queues and bindings are in use, in the order of their starts. */
    private final List<ControlStore.Instance> present;

    private final List<ControlStore.Instance> past;

    private Records(List<ControlStore.Instance> present, List<ControlStore.Instance> all) {
        this.present = present;
        this.past = all.stream().filter(instance -> !present.contains(instance)).toList();
    }

    static Records of(List<ControlStore.Instance> all) {
        Map<String, ControlStore.Instance> last = new HashMap<>();
        all.stream()
                .sorted(Comparator.comparing(ControlStore.Instance::running)
                        .thenComparing(ControlStore.Instance::seenAt))
                .forEach(instance -> last.put(instance.subscription(), instance));
        return new Records(
                all.stream()
                        .filter(instance -> instance.running() || instance.equals(last.get(instance.subscription())))
                        .toList(),
                all);
    }

    /** The same, as if a subscription had left everything behind. */
    Records without(String subscription) {
        return new Records(
                present.stream()
                        .filter(instance -> !instance.subscription().equals(subscription))
                        .toList(),
                Stream.concat(present.stream(), past.stream()).toList());
    }

    /** The same, as if a subscription had long ago had its present layout with another queue. */
    Records withFormerQueue(String subscription, String queue) {
        Layout now = newest(subscription).orElseThrow();
        Layout then = new Layout(
                queue,
                true,
                false,
                false,
                now.ladder(),
                now.rungs(),
                isInUse(queue) ? List.of() : now.bindings(),
                now.retention());
        Instant read = present(subscription).get(0).now();
        ControlStore.Instance former =
                new ControlStore.Instance("", subscription, "", then, Instant.EPOCH, Instant.EPOCH, false, null, read);
        return new Records(
                present, Stream.concat(Stream.of(former), past.stream()).toList());
    }

    Stream<String> names() {
        return present.stream().map(ControlStore.Instance::subscription).distinct();
    }

    List<ControlStore.Instance> present(String subscription) {
        return of(subscription, present);
    }

    List<ControlStore.Instance> past(String subscription) {
        return of(subscription, past);
    }

    Optional<Layout> newest(String subscription) {
        return present(subscription).stream().map(ControlStore.Instance::layout).reduce((older, newer) -> newer);
    }

    /** Also one that its user does not own. */
    boolean isInUse(String workQueue) {
        return present.stream().anyMatch(instance -> instance.layout().queue().equals(workQueue));
    }

    List<Source> queues(String subscription) {
        return queues(present(subscription));
    }

    /** Each comes before the queues that it feeds. A work queue that someone else declared is not ours to leave behind. */
    List<Source> leftQueues(String subscription) {
        List<String> used = queues(present).stream().map(Source::name).toList();
        return queues(past(subscription)).stream()
                .filter(queue -> !used.contains(queue.name()))
                .filter(queue -> switch (queue.kind()) {
                    case WORK, DEAD -> !isInUse(queue.owner()) && isOurs(queue.owner());
                    default -> true;
                })
                .toList();
    }

    /** Those of a queue that has gone back to its owner may be the owner's too, so they are left alone. */
    List<Binding> leftBindings(String subscription) {
        List<Binding> used = bindings(present);
        return bindings(past(subscription)).stream()
                .filter(binding -> !used.contains(binding) && (isInUse(binding.queue) || isOurs(binding.queue)))
                .toList();
    }

    /** Whether a running instance of any subscription uses one of these. */
    boolean anyRunsWith(List<Source> queues, List<Binding> bindings) {
        List<ControlStore.Instance> running =
                present.stream().filter(ControlStore.Instance::running).toList();
        return queues(running).stream().anyMatch(queues::contains)
                || bindings(running).stream().anyMatch(bindings::contains);
    }

    SubscriptionInfo describe(String name, @Nullable Pause pause) {
        List<InstanceInfo> running = present(name).stream()
                .filter(ControlStore.Instance::running)
                .<InstanceInfo>map(instance -> new Running(
                        instance.id(),
                        instance.host(),
                        instance.startedAt(),
                        instance.layout().queue(),
                        instance.breakerOpenSince()))
                .toList();
        Optional<Layout> newest = newest(name);
        return new Description(
                name,
                pause != null ? SubscriptionInfo.State.PAUSED : state(running),
                pause,
                running,
                newest.map(Layout::queue).orElse(null),
                newest.filter(Layout::ordered).isPresent(),
                newest.filter(Layout::hasCircuitBreaker).isPresent(),
                newest.map(Layout::ladder).orElse(List.of()),
                queueInfos(queues(name)),
                bindingInfos(bindings(present(name))),
                queueInfos(leftQueues(name)),
                bindingInfos(leftBindings(name)));
    }

    Retired retired(String subscription, long moved, long parked) {
        return new Result(
                queueInfos(leftQueues(subscription)), bindingInfos(leftBindings(subscription)), moved, parked);
    }

    private static List<QueueInfo> queueInfos(List<Source> queues) {
        return queues.stream().<QueueInfo>map(Queue::of).toList();
    }

    private static List<BindingInfo> bindingInfos(List<Binding> bindings) {
        return bindings.stream().map(Binding::info).toList();
    }

    private boolean isOurs(String workQueue) {
        return past.stream()
                .map(ControlStore.Instance::layout)
                .allMatch(layout -> layout.ownsQueue() || !layout.queue().equals(workQueue));
    }

    private static SubscriptionInfo.State state(List<InstanceInfo> running) {
        if (running.isEmpty()) {
            return SubscriptionInfo.State.STOPPED;
        }
        return running.stream().allMatch(instance -> instance.breakerOpenSince() != null)
                ? SubscriptionInfo.State.BREAKER_OPEN
                : SubscriptionInfo.State.RUNNING;
    }

    private static List<ControlStore.Instance> of(String subscription, List<ControlStore.Instance> instances) {
        return instances.stream()
                .filter(instance -> instance.subscription().equals(subscription))
                .toList();
    }

    private static List<Source> queues(List<ControlStore.Instance> instances) {
        Set<Source> all = new TreeSet<>(
                Comparator.comparing(Source::owner).thenComparing(Source::kind).thenComparing(Source::delay));
        for (ControlStore.Instance instance : instances) {
            Layout layout = instance.layout();
            all.add(new Source(Source.Kind.WORK, layout.queue()));
            layout.rungs().forEach(delay -> all.add(Source.retry(layout.queue(), delay)));
            all.add(new Source(Source.Kind.DUE, layout.queue()));
            if (layout.ownsQueue()) {
                all.add(new Source(Source.Kind.DEAD, layout.queue()));
            }
        }
        return List.copyOf(all);
    }

    private static List<Binding> bindings(List<ControlStore.Instance> instances) {
        return instances.stream()
                .map(ControlStore.Instance::layout)
                .flatMap(layout -> layout.bindings().stream().map(bound -> new Binding(layout.queue(), bound)))
                .distinct()
                .toList();
    }
}
