/** The broker on RabbitMQ. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // The client has no descriptor.
module io.rabbitoutbox.amqp {
    requires transitive io.rabbitoutbox;
    requires transitive com.rabbitmq.client;
    requires org.slf4j;

    exports io.rabbitoutbox.amqp;
}
