package io.rabbitoutbox.spring;

import io.rabbitoutbox.MessageType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.transaction.support.TransactionTemplate;

/** Greets itself and ends, which also shows that no thread of ours outlives the context. */
@EnableAutoConfiguration
@Import(Greeting.Type.class)
class BareApplication {
    private final CompletableFuture<String> greeted = new CompletableFuture<>();

    @Autowired
    OutboxTemplate outbox;

    @Autowired
    TransactionTemplate transactions;

    @Autowired
    MessageType<Greeting> type;

    public static void main(String[] args) throws Exception {
        try (ConfigurableApplicationContext context = SpringApplication.run(BareApplication.class, args)) {
            BareApplication self = context.getBean(BareApplication.class);
            self.transactions.executeWithoutResult(
                    status -> self.outbox.enqueue(self.type.message(new Greeting("Ada"))));
            System.out.println("Greeted " + self.greeted.get(60, TimeUnit.SECONDS));
        }
    }

    @OutboxListener("${unique}.bare")
    void on(Greeting greeting) {
        greeted.complete(greeting.fullName());
    }
}
