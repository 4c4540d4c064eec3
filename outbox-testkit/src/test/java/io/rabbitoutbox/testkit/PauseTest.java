package io.rabbitoutbox.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.subscription.Subscription;
import org.junit.jupiter.api.Test;

class PauseTest {
    @Test
    void flushHandlesNothingWhileTheSubscriptionOrTheRelayIsPaused() {
        try (Fixture service = new Fixture(Database.h2());
                Relay relay = service.relay().build().start();
                Subscription reader = service.reader().build().start()) {
            Control control = Control.of(service.store, service.kit.broker());
            control.pause("reader");
            service.enqueue(Fixture.written("first"));
            service.kit.flush();
            assertThat(reader.health().isPaused()).isTrue();
            assertThat(service.handled).isEmpty();

            control.pauseRelay();
            control.resume("reader");
            service.kit.flush();
            service.enqueue(Fixture.written("second"));
            service.kit.flush();
            assertThat(relay.health().isPaused()).isTrue();
            assertThat(service.handled).containsExactly("first");

            control.resumeRelay();
            service.kit.flush();
            assertThat(service.handled).containsExactly("first", "second");
        }
    }
}
