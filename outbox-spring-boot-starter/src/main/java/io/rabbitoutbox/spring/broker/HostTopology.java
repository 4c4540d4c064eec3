package io.rabbitoutbox.spring.broker;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.core.AmqpAdmin;
import org.springframework.beans.factory.BeanFactory;

/** Spring AMQP declares its beans on first use, which is too late for the "existing" queues and exchanges among them. */
public final class HostTopology {
    private static final Logger LOG = LoggerFactory.getLogger(HostTopology.class);

    private HostTopology() {}

    /** Call it only where Spring AMQP is present. With nothing to declare, it does not connect. */
    public static void declare(BeanFactory beans) {
        try {
            beans.getBeanProvider(AmqpAdmin.class).forEach(AmqpAdmin::initialize);
        } catch (AmqpException e) {
            LOG.debug("Spring AMQP will declare its topology when it has a connection", e);
        }
    }
}
