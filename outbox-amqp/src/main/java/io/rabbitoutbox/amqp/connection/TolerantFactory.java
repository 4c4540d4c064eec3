package io.rabbitoutbox.amqp.connection;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MetricsCollector;
import com.rabbitmq.client.impl.AMQConnection;
import com.rabbitmq.client.impl.ConnectionParams;
import com.rabbitmq.client.impl.Frame;
import com.rabbitmq.client.impl.FrameHandler;
import com.rabbitmq.client.impl.SocketFrameHandlerFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/**
 * Makes connections that can read every message the broker delivers. The client ends its connection on headers that the
 * broker's own additions have pushed over the frame size, and on deeply nested ones. One such message would stop all
 * consumers of the connection at each delivery, for ever once it is in a dead queue.
 */
public final class TolerantFactory extends ConnectionFactory {
    private static final MethodHandle FRAME_TYPE = frameType();

    @Override
    protected AMQConnection createConnection(ConnectionParams settings, FrameHandler frames, MetricsCollector metrics) {
        // This is a proxy, because the interface differs between the versions of the client that an application may
        // choose.
        InvocationHandler calls = (proxy, method, arguments) -> {
            if (method.getName().equals("flush") && DeferredFlush.isHeld()) {
                return null;
            }
            Object result;
            try {
                // This sets only the limit on what is read, and zero lifts it.
                result = method.getName().equals("setFrameMax")
                        ? method.invoke(frames, 0)
                        : method.invoke(frames, arguments);
            } catch (InvocationTargetException e) {
                throw requireNonNullElse(e.getCause(), e);
            }
            if (result instanceof Frame frame && (int) FRAME_TYPE.invokeExact(frame) == AMQP.FRAME_HEADER) {
                HeaderNesting.limit(frame.getPayload());
            }
            return result;
        };
        Object tolerant =
                Proxy.newProxyInstance(FrameHandler.class.getClassLoader(), new Class<?>[] {FrameHandler.class}, calls);
        return super.createConnection(settings, (FrameHandler) tolerant, metrics);
    }

    /** The factory has no getter for its kind of I/O. */
    boolean usesBlockingSockets() {
        try {
            return createFrameHandlerFactory() instanceof SocketFrameHandlerFactory;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Older clients have a field where newer ones have a getter. */
    private static MethodHandle frameType() {
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        try {
            try {
                return lookup.findVirtual(Frame.class, "getType", MethodType.methodType(int.class));
            } catch (NoSuchMethodException e) {
                return lookup.findGetter(Frame.class, "type", int.class);
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of amqp-client is not supported", e);
        }
    }
}
