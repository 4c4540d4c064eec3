package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.RabbitCluster;
import io.rabbitoutbox.servers.RabbitOptions;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Where a run takes place.
 *
 * @param server one that was started for failover, if the scenario has that fault
 * @param processes counts those started so far; number 0 is the run's own
 */
record Stage(
        Scenario scenario,
        RunFolder folder,
        RabbitCluster cluster,
        DatabaseServer server,
        Database database,
        AtomicInteger processes) {

    /**
     * The broker's defaults, except for two waits of 3 s. A rung whose target was away would try again after 3 min, and
     * RabbitMQ 4.3 would wait a minute for a consumer whose node has died.
     */
    static final RabbitOptions BROKER = RabbitOptions.defaults()
            // Each relay has addresses of its own for the nodes, so they know their cluster by its name.
            .withConfig("cluster_name = crash")
            .withAdvancedConfig("[{rabbit, [{dead_letter_worker_publisher_confirm_timeout, 3000},"
                    + " {consumer_disconnected_timeout, 3000}]}].");

    String run() {
        return folder.run();
    }
}
