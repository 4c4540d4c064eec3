package io.rabbitoutbox.control;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.store.ControlStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What counts as left behind. Retiring deletes exactly that. */
class RecordsTest {
    private final List<ControlStore.Instance> instances = new ArrayList<>();

    @Test
    void whatAnyRunningInstanceUsesIsInUse() {
        add("billing", true, layout("old", true, 1, "a", "b"));
        add("billing", true, layout("new", true, 2, "a"));

        assertThat(left(records(), "billing")).isEmpty();
    }

    @Test
    void withNoInstanceRunningTheLastOneCounts() {
        add("billing", false, layout("q", true, 1, "a", "b"));
        add("billing", false, layout("q", true, 2, "a"));

        assertThat(left(records(), "billing")).containsExactly("q.retry.1s", "q:b");
        assertThat(left(records().without("billing"), "billing"))
                .containsExactlyInAnyOrder("q", "q.retry.1s", "q.retry.2s", "q.due", "q.dead", "q:a", "q:b");
    }

    @Test
    void rollbackLeavesTheNewerQueueBehind() {
        add("billing", true, layout("old", true, 1, "a"));
        add("billing", false, layout("new", true, 1, "a"));

        assertThat(left(records(), "billing")).containsExactly("new", "new.retry.1s", "new.due", "new.dead", "new:a");
    }

    @Test
    void queueThatAnotherSubscriptionHasTakenOverStays() {
        add("billing", false, layout("q", true, 1, "a", "b"));
        add("renamed", true, layout("q", false, 1, "a"));

        assertThat(left(records().without("billing"), "billing")).containsExactly("q:b");
    }

    @Test
    void someoneElsesQueueStaysWithItsBindings() {
        add("billing", false, layout("theirs", false, 1, "a"));
        add("billing", true, layout("ours", true, 1, "a"));

        assertThat(left(records(), "billing")).containsExactly("theirs.retry.1s", "theirs.due");
    }

    @Test
    void formerQueueHasThePresentLayoutUnlessItIsInUse() {
        add("billing", true, layout("new", true, 1, "a"));
        add("shipping", true, layout("shipping", true, 1, "b"));

        assertThat(left(records().withFormerQueue("billing", "old"), "billing"))
                .containsExactly("old", "old.retry.1s", "old.due", "old.dead", "old:a");
        assertThat(left(records().withFormerQueue("billing", "shipping"), "billing"))
                .isEmpty();
        assertThat(left(records().withFormerQueue("billing", "shipping.retry.1s"), "billing"))
                .doesNotContain("shipping.retry.1s");
    }

    private Records records() {
        return Records.of(instances);
    }

    /** Each instance was started and last seen after the one before. */
    private void add(String subscription, boolean running, Layout layout) {
        Instant time = Instant.ofEpochSecond(instances.size());
        instances.add(new ControlStore.Instance(
                time.toString(), subscription, "host", layout, time, time, running, null, time));
    }

    private static Layout layout(String queue, boolean owned, int delaySeconds, String... keys) {
        List<Duration> ladder = List.of(ofSeconds(delaySeconds));
        List<Layout.Bound> bindings = Stream.of(keys)
                .map(key -> new Layout.Bound("orders", key, Map.of()))
                .toList();
        return new Layout(queue, owned, false, false, ladder, ladder, bindings, ofHours(1));
    }

    private static List<String> left(Records records, String subscription) {
        Retired retired = records.retired(subscription, 0, 0);
        return Stream.concat(
                        retired.queues().stream().map(QueueInfo::name),
                        retired.bindings().stream().map(binding -> binding.queue() + ":" + binding.key()))
                .toList();
    }
}
