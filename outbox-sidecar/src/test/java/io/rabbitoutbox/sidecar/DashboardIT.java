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

/** The dashboard of the built jar, in Chromium. All of its tests share one browser and one sidecar. */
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
    class Parked extends ParkedPages {
        Parked() {
            super(shared);
        }
    }

    @Nested
    @Order(Integer.MAX_VALUE)
    class Health extends HealthPages {
        Health() {
            super(shared);
        }
    }

    @Nested
    class Operator extends OperatorPages {
        Operator() {
            super(shared);
        }
    }

    @Nested
    class Every extends EveryPage {
        Every() {
            super(shared);
        }
    }
}
