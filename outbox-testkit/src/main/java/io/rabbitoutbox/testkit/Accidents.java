package io.rabbitoutbox.testkit;

import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Fails a test for what would otherwise let it pass by accident, unless the test has allowed that. */
final class Accidents {
    private static final boolean HAS_SPRING = hasSpring();

    private final Queue<AssertionError> failures = new ConcurrentLinkedQueue<>();
    private final List<Class<? extends Throwable>> allowedFailures = new ArrayList<>();
    private boolean allowsTransaction;

    void allowFailures(Class<? extends Throwable> type) {
        allowedFailures.add(type);
    }

    void allowTransaction() {
        allowsTransaction = true;
    }

    void reset() {
        failures.clear();
        allowedFailures.clear();
        allowsTransaction = false;
    }

    /** It is thrown later, because the subscription would catch it here. */
    void attemptFailed(String subscription, Throwable failure) {
        if (Errors.chain(failure).stream()
                .noneMatch(cause -> allowedFailures.stream().anyMatch(type -> type.isInstance(cause)))) {
            failures.add(new AssertionError(
                    "Subscription " + Text.quote(subscription) + " failed to handle a message: " + failure
                            + "\nIf the test means it to, call allowFailures first.",
                    failure));
        }
    }

    /** Throws the first failure since the last call, which is the likely cause of any others. */
    void throwFailure() {
        AssertionError first = failures.poll();
        failures.clear();
        if (first != null) {
            throw first;
        }
    }

    void requireNoTransaction() {
        if (HAS_SPRING && !allowsTransaction && TransactionSynchronizationManager.isActualTransactionActive()) {
            throw new IllegalStateException("The test is in a transaction, whose messages the kit cannot see. Remove"
                    + " @Transactional from the test, or call the kit after the commit. If the test means this, call"
                    + " allowOpenTransaction first.");
        }
    }

    private static boolean hasSpring() {
        try {
            Class.forName("org.springframework.transaction.support.TransactionSynchronizationManager");
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }
}
