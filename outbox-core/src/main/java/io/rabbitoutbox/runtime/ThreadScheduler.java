package io.rabbitoutbox.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The scheduler of the whole process: one timer, and threads that start when there is work and end when they are idle.
 * Their number has no limit, so work that blocks delays no other. They are never interrupted, because an interrupt
 * during file I/O can corrupt an embedded database.
 */
public final class ThreadScheduler implements Scheduler {
    public static final Scheduler SHARED = new ThreadScheduler();

    private static final String IDLE_NAME = "outbox-idle";
    private static final long IDLE_SECONDS = 3;

    /**
     * A task keeps its thread through a wait this short, and for this long after a wake-up, which others tend to follow.
     * So a flowing message pays for neither the timer nor the hand-over to a thread.
     */
    private static final long SHORT_WAIT_NANOS = 25_000_000;

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, work -> daemon(work, "outbox-timer"));
    private final Executor threads = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, IDLE_SECONDS, SECONDS, new SynchronousQueue<>(), work -> daemon(work, IDLE_NAME));

    private final Set<Client> clients = new HashSet<>();
    private CompletableFuture<Boolean> jvmMayEnd = new CompletableFuture<>();

    private ThreadScheduler() {
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(IDLE_SECONDS, SECONDS);
        timer.allowCoreThreadTimeOut(true);
    }

    /** One thread that is no daemon exists while there are clients, so that a main method may return after the start.
     * A main method that dies instead must not leave a process that looks alive. */
    @Override
    public synchronized Runnable keepAlive(Client client) {
        if (clients.isEmpty()) {
            jvmMayEnd = new CompletableFuture<>();
            Runnable stopWatching = MainThread.onDeath(this::letJvmEnd);
            Future<?> unused = jvmMayEnd.thenRun(stopWatching);
            Thread keeper = daemon(jvmMayEnd::join, "outbox-keep-alive");
            keeper.setDaemon(false);
            keeper.start();
        }
        clients.add(client);
        return () -> remove(client);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Task task(String name, LongSupplier pass) {
        return new ThreadTask(executor(name, Duration.ZERO), pass);
    }

    /** The work gets the context class loader of this method's caller, as a thread started here would. */
    @Override
    public Executor executor(String name, Duration delay) {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return work -> start(delay.toNanos(), () -> {
            Thread thread = Thread.currentThread();
            thread.setName(name);
            thread.setContextClassLoader(loader);
            try {
                work.run();
            } catch (RuntimeException e) {
                // Left uncaught, it would be printed with its message, which can quote a payload.
                LoggerFactory.getLogger("io.rabbitoutbox").warn("{} failed", name, Errors.redacted(e));
            } finally {
                thread.setName(IDLE_NAME);
                thread.setContextClassLoader(null);
            }
        });
    }

    @Override
    public boolean await(long nanos, BooleanSupplier condition) {
        long end = System.nanoTime() + nanos;
        while (!condition.getAsBoolean()) {
            long left = end - System.nanoTime();
            if (left <= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(Math.min(left, 2_000_000));
        }
        return true;
    }

    private synchronized void remove(Client client) {
        if (clients.remove(client) && clients.isEmpty()) {
            jvmMayEnd.complete(true);
        }
    }

    private synchronized void letJvmEnd() {
        clients.clear();
        jvmMayEnd.complete(true);
    }

    private void start(long delayNanos, Runnable work) {
        if (delayNanos > 0) {
            Future<?> unused = timer.schedule(() -> start(0, work), delayNanos, NANOSECONDS);
            return;
        }
        try {
            threads.execute(work);
        } catch (OutOfMemoryError e) {
            // The process can start no thread now, and work that was dropped would stay undone for good.
            start(MILLISECONDS.toNanos(100), work);
        }
    }

    /** A thread serves many callers, so it inherits no thread-local values from the one that happened to start it. */
    private static Thread daemon(Runnable work, String name) {
        Thread thread = new Thread(null, work, name, 0, false);
        thread.setDaemon(true);
        return thread;
    }

    private final class ThreadTask implements Task {
        private final Executor executor;
        private final LongSupplier pass;
        private final AtomicBoolean woken = new AtomicBoolean();
        private volatile boolean cancelled;
        private volatile @Nullable Thread thread;
        private boolean handedOver;
        private @Nullable Future<?> alarm;

        ThreadTask(Executor executor, LongSupplier pass) {
            this.executor = executor;
            this.pass = pass;
        }

        @Override
        public void wake() {
            if (!woken.get() && woken.compareAndSet(false, true)) {
                resume();
            }
        }

        @Override
        public void cancel() {
            cancelled = true;
            resume();
        }

        @Override
        public boolean isBusy() {
            Thread running = thread;
            return running != null && !running.equals(Thread.currentThread());
        }

        private synchronized void resume() {
            if (handedOver) {
                LockSupport.unpark(thread);
                return;
            }
            if (!cancelled) {
                handedOver = true;
                executor.execute(this::run);
            }
            if (alarm != null) {
                alarm.cancel(false);
            }
        }

        private void run() {
            thread = Thread.currentThread();
            long left;
            do {
                boolean wasWoken = woken.getAndSet(false);
                long wait = cancelled ? Long.MAX_VALUE : pass.getAsLong();
                // A stray interrupt would turn every later wait into a spin.
                Thread.interrupted();
                long here = wasWoken || wait <= SHORT_WAIT_NANOS ? Math.min(wait, SHORT_WAIT_NANOS) : 0;
                park(here);
                left = wait == Long.MAX_VALUE ? wait : wait - here;
            } while (left <= 0 || !releaseThread(left));
        }

        private void park(long nanos) {
            long end = System.nanoTime() + nanos;
            for (long left = nanos; left > 0 && !woken.get() && !cancelled; left = end - System.nanoTime()) {
                LockSupport.parkNanos(left);
            }
        }

        private synchronized boolean releaseThread(long nanos) {
            if (woken.get() && !cancelled) {
                return false;
            }
            thread = null;
            handedOver = false;
            alarm = cancelled || nanos == Long.MAX_VALUE ? null : timer.schedule(this::resume, nanos, NANOSECONDS);
            return true;
        }
    }
}
