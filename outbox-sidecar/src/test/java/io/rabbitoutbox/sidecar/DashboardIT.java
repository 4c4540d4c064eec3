package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * The dashboard of the built jar, in Chromium. Its tests share one browser and one sidecar, and so run one at a time. They
 * mostly wait for the page's next reading, so the other classes run beside them.
 */
@Execution(ExecutionMode.CONCURRENT)
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class DashboardIT {
    @AutoClose
    static DashboardSite shared;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        shared = new DashboardSite(folder);
    }

    @BeforeEach
    void reset() throws SQLException {
        shared.reset();
    }

    /** Requests that the sidecar refuses are logged too, and the tests of outages cause some. */
    @AfterEach
    void noScriptHasFailedAndNothingHasBrokenTheSecurityPolicy() {
        assertThat(shared.browser.complaints())
                .allMatch(line -> line.matches(".*/api/.* Failed to load resource.*|.*status of 401.*"));
    }

    @Nested
    @Execution(ExecutionMode.SAME_THREAD)
    class Parked extends ParkedPages {
        Parked() {
            super(shared);
        }
    }

    @Nested
    @Execution(ExecutionMode.SAME_THREAD)
    @Order(Integer.MAX_VALUE)
    class Health extends HealthPages {
        Health() {
            super(shared);
        }
    }

    @Nested
    @Execution(ExecutionMode.SAME_THREAD)
    class Operator extends OperatorPages {
        Operator() {
            super(shared);
        }
    }

    @Nested
    @Execution(ExecutionMode.SAME_THREAD)
    class Every extends EveryPage {
        Every() {
            super(shared);
        }
    }
}
