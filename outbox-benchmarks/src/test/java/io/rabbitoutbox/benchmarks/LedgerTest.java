package io.rabbitoutbox.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class LedgerTest {
    @Test
    void countsLateDuplicatesWithoutCallingThemOvertaken() {
        assertThat(ofThree("one", true, 0, 1, 2, 0).verify()).isEqualTo(1);
    }

    @Test
    void refusesAMissingMessageThatADuplicateHides() {
        assertThatThrownBy(ofThree("one", true, 0, 0, 2)::verify).hasMessageContaining("1 are missing");
    }

    @Test
    void refusesOvertakingOnlyWithinAKeyWhoseOrderIsPromised() {
        assertThatThrownBy(ofThree("one", true, 0, 2, 1)::verify).hasMessageContaining("1 were overtaken");
        assertThat(ofThree("one", false, 0, 2, 1).verify()).isZero();
        assertThat(ofThree("distinct", true, 0, 2, 1).verify()).isZero();
    }

    private static Ledger ofThree(String keys, boolean ordered, int... arrivals) {
        Ledger ledger = new Ledger(new Events(Settings.parse("keys=" + keys)), 3, ordered);
        Arrays.stream(arrivals).forEach(ledger::note);
        return ledger;
    }
}
