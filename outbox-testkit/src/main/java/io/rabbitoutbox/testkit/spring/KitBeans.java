package io.rabbitoutbox.testkit.spring;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.testkit.OutboxTestKit;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** It is no {@code @Configuration}, so that no component scan finds it. */
final class KitBeans {
    /** A service whose relay is the sidecar may start nothing that would tell the kit of its store. */
    @Bean
    OutboxTestKit outboxTestKit(ObjectProvider<Store> stores) {
        OutboxTestKit kit = OutboxTestKit.create();
        stores.forEach(kit::watch);
        return kit;
    }

    /** It also wins over a broker that the application declares itself. */
    @Bean
    @Primary
    Broker outboxTestKitBroker(OutboxTestKit kit) {
        return kit.broker();
    }
}
