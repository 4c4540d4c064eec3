package io.rabbitoutbox.sidecar.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs the inputs that the fuzzer starts from, among which are those that once failed. */
class FuzzInputsTest {
    @ParameterizedTest
    @EnumSource
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void eachInputGivesAResultOrAClearError(FuzzTarget target) throws IOException {
        try (Stream<Path> inputs =
                Files.list(Path.of("src/test/fuzz", target.name().toLowerCase(Locale.ROOT)))) {
            assertThat(inputs)
                    .isNotEmpty()
                    .allSatisfy(input -> assertThatCode(() -> target.check.run(Files.readAllBytes(input)))
                            .doesNotThrowAnyException());
        }
    }
}
