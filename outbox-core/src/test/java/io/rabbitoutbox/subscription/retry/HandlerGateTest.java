package io.rabbitoutbox.subscription.retry;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class HandlerGateTest {
    private final HandlerGate gate = new HandlerGate(ofMillis(20));

    @Test
    void othersWaitUntilTheOneThatRunsAloneHasEnded() throws Exception {
        HandlerGate.Pass alone = gate.enterAlone().orElseThrow();
        gate.limit(alone, ofHours(1), () -> {
            throw new AssertionError();
        });

        FutureTask<HandlerGate.Pass> other = new FutureTask<>(gate::enter);
        new Thread(other).start();

        assertThatThrownBy(() -> other.get(100, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        alone.close();
        other.get().close();
    }

    @Test
    void aSlowHandlerPutsOffOnlyTheOneThatMustRunAlone() {
        HandlerGate.Pass slow = gate.enter();

        assertThat(gate.enterAlone()).isEmpty();
        gate.enter().close();
        assertThat(gate.enterAlone()).isEmpty();

        slow.close();
        assertThat(gate.enterAlone()).isPresent();
    }

    @Test
    void othersStartBesideOneThatIsSlowAloneButOnlyAfterThatHasBeenNotedOnce() {
        List<Boolean> closedWhenNoted = new ArrayList<>();
        HandlerGate.Pass alone = gate.enterAlone().orElseThrow();
        gate.limit(alone, ofMillis(20), () -> closedWhenNoted.add(gate.isClosed()));

        gate.enter().close();
        gate.enter().close();

        assertThat(closedWhenNoted).containsExactly(true);
        assertThat(gate.enterAlone()).isEmpty();
    }
}
