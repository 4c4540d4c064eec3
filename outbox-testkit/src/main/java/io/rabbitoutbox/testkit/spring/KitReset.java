package io.rabbitoutbox.testkit.spring;

import io.rabbitoutbox.testkit.OutboxTestKit;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.support.AbstractTestExecutionListener;

/** Resets the kit before each test. */
final class KitReset extends AbstractTestExecutionListener {
    /** This comes before Spring begins a test's transaction, at 4000, and before it runs {@code @Sql} scripts. */
    private static final int ORDER = 3900;

    @Override
    public int getOrder() {
        return ORDER;
    }

    @Override
    public void beforeTestMethod(TestContext test) {
        test.getApplicationContext().getBean(OutboxTestKit.class).reset();
    }
}
