package io.rabbitoutbox.declare;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When things are declared again, on a clock that the test moves. */
class DeclarerTest {
    private final List<String> declared = new ArrayList<>();
    private final Set<String> missing = new HashSet<>();
    private final Set<String> refused = new HashSet<>();
    private long now;
    private LongSupplier pass;
    private Declarer declarer;

    @BeforeEach
    void declareBoth() {
        declarer = new Declarer(stub(Scheduler.class), "test", List.of(() -> declare("a"), () -> declare("b")));
        assertThat(declaredWithin(ofSeconds(1))).containsExactly("a", "b");
    }

    @Test
    void whatLooksIntactIsDeclaredOnlyInTheSweep() {
        assertThat(declaredWithin(ofSeconds(25))).isEmpty();
        assertThat(declaredWithin(ofSeconds(10))).containsExactly("a", "b");
    }

    @Test
    void aFailedCheckDeclaresOnlyWhatIsMissing() {
        missing.add("b");
        assertThat(declaredWithin(Declarer.CHECK_PERIOD)).containsExactly("b");
    }

    @Test
    void anErrorDeclaresEverything() {
        declarer.redeclare();
        assertThat(declaredWithin(ofSeconds(1))).containsExactly("a", "b");
    }

    @Test
    void aRefusedDeclarationIsRepeatedAloneEvenIfItsNamesExist() {
        missing.addAll(Set.of("a", "b"));
        refused.add("a");
        assertThat(declaredWithin(ofSeconds(5))).containsExactly("b");
        assertThat(declarer.loop().failure()).containsInstanceOf(SetupException.class);

        refused.clear();
        assertThat(declaredWithin(ofSeconds(5))).containsExactly("a");
        assertThat(declarer.loop().failure()).isEmpty();
    }

    private Declared declare(String name) {
        missing.remove(name);
        if (refused.contains(name)) {
            throw new SetupException(SetupException.Code.BROKER_REFUSED, "It was refused.", "");
        }
        declared.add(name);
        return () -> !missing.contains(name);
    }

    private List<String> declaredWithin(Duration time) {
        declared.clear();
        declarer.loop().start();
        for (long end = now + time.toNanos(); now < end; ) {
            now += pass.getAsLong();
        }
        return declared;
    }

    private <T> T stub(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    if (method.getName().equals("task")) {
                        pass = (LongSupplier) arguments[1];
                        return stub(Scheduler.Task.class);
                    }
                    return method.getName().equals("nanoTime") ? now : null;
                }));
    }
}
