package io.rabbitoutbox.spring;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spring.transaction.OutboxDataSource;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.ExternalHandler;
import io.rabbitoutbox.subscription.Subscription;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** An {@link OutboxListener} method, checked and matched with its message types. */
final class ListenerMethod {
    private static final Set<Propagation> LEAVING =
            Set.of(Propagation.REQUIRES_NEW, Propagation.NOT_SUPPORTED, Propagation.NEVER);

    private enum Shape {
        PAYLOAD,
        DELIVERY,
        BATCH
    }

    private final ConfigurableListableBeanFactory beans;
    private final String beanName;
    private final Method method;
    private final OutboxListener annotation;
    private final Shape shape;
    private final List<MessageType<?>> types;

    private ListenerMethod(
            ConfigurableListableBeanFactory beans,
            String beanName,
            Class<?> owner,
            Method method,
            OutboxListener annotation) {
        this.beans = beans;
        this.beanName = beanName;
        this.method = method;
        this.annotation = annotation;
        check(method.getParameterCount() == 1, "must have one parameter: T, Delivery<T> or List<Delivery<T>>");
        check(method.getReturnType() == void.class, "must return void: its work has to be done when it returns");
        check(
                !AnnotatedElementUtils.hasAnnotation(method, Async.class)
                        && !AnnotatedElementUtils.hasAnnotation(owner, Async.class),
                "must not be @Async: its message would be acknowledged before it has run");
        check((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0, "must not be private or static");
        TransactionAttribute transaction =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, owner);
        check(
                annotation.external()
                        || transaction == null
                        || LEAVING.stream()
                                .noneMatch(leaving -> leaving.value() == transaction.getPropagationBehavior()),
                "has a propagation that leaves the inbox's transaction; remove it, or set external = true");

        ResolvableType parameter = ResolvableType.forMethodParameter(method, 0, owner);
        if (parameter.toClass() == List.class && parameter.getGeneric(0).toClass() == Delivery.class) {
            shape = Shape.BATCH;
            types = typesOf(parameter.getGeneric(0, 0));
        } else if (parameter.toClass() == Delivery.class) {
            shape = Shape.DELIVERY;
            types = typesOf(parameter.getGeneric(0));
        } else {
            shape = Shape.PAYLOAD;
            types = typesOf(parameter);
        }
        check(shape != Shape.BATCH || !annotation.external(), "cannot be external and take batches");
    }

    static List<ListenerMethod> findAll(ConfigurableListableBeanFactory beans) {
        List<ListenerMethod> found = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(Object.class)) {
            Class<?> owner =
                    ScopedProxyUtils.isScopedTarget(name) ? null : AutoProxyUtils.determineTargetClass(beans, name);
            if (owner != null && !owner.getName().startsWith("org.springframework.")) {
                MethodIntrospector.MetadataLookup<OutboxListener> lookup =
                        method -> AnnotatedElementUtils.findMergedAnnotation(method, OutboxListener.class);
                methodsOf(owner, lookup)
                        .forEach((method, annotation) ->
                                found.add(new ListenerMethod(beans, name, owner, method, annotation)));
            }
        }
        return found;
    }

    private static Map<Method, OutboxListener> methodsOf(
            Class<?> owner, MethodIntrospector.MetadataLookup<OutboxListener> lookup) {
        try {
            return MethodIntrospector.selectMethods(owner, lookup);
        } catch (IllegalStateException e) {
            if (e.getCause() instanceof NoClassDefFoundError) {
                // Libraries have beans whose methods name optional classes.
                return Map.of();
            }
            throw e;
        }
    }

    String subscription() {
        return requireNonNull(beans.resolveEmbeddedValue(annotation.value()));
    }

    OutboxListener annotation() {
        return annotation;
    }

    List<MessageType<?>> types() {
        return types;
    }

    void addTo(Subscription.Builder builder, OutboxDataSource dataSource) {
        Object bean = beans.getBean(beanName);
        Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(invocable);
        Call call = argument -> {
            if (!annotation.external()) {
                // A store of the application's own, without handlerTransactions, would let repositories commit apart.
                dataSource.transaction();
            }
            try {
                invocable.invoke(bean, argument);
            } catch (InvocationTargetException e) {
                ReflectionUtils.rethrowException(e.getTargetException());
            }
        };
        types.forEach(type -> add(builder, type, call));
    }

    private <T> void add(Subscription.Builder builder, MessageType<T> type, Call call) {
        ExternalHandler<T> single = delivery -> call.with(shape == Shape.PAYLOAD ? delivery.payload() : delivery);
        if (shape == Shape.BATCH) {
            builder.onBatch(type, (deliveries, transaction) -> call.with(deliveries));
        } else if (annotation.external()) {
            builder.onExternal(type, single);
        } else {
            builder.on(type, (delivery, transaction) -> single.handle(delivery));
        }
    }

    private List<MessageType<?>> typesOf(ResolvableType payload) {
        String bean = "MessageType<" + payload.toClass().getSimpleName() + "> bean";
        List<String> wanted = Stream.of(annotation.types())
                .map(name -> requireNonNull(beans.resolveEmbeddedValue(name)))
                .toList();
        List<MessageType<?>> all = beansOf(payload, wanted.isEmpty()).distinct().toList();
        List<String> names = all.stream().map(MessageType::name).toList();
        check(names.containsAll(wanted), "has the types " + wanted + ", but each " + bean + " is one of " + names);
        return all.stream()
                .filter(type -> wanted.isEmpty() || wanted.contains(type.name()))
                .toList();
    }

    /**
     * A sealed type with no bean of its own stands for its subtypes. Unless the listener chooses by name, each class needs
     * exactly one bean, so that a new subtype cannot go unheard.
     */
    private Stream<MessageType<?>> beansOf(ResolvableType payload, boolean needsOne) {
        Class<?> payloadClass = payload.toClass();
        List<MessageType<?>> own = beans
                .<MessageType<?>>getBeanProvider(ResolvableType.forClassWithGenerics(MessageType.class, payload))
                .stream()
                .toList();
        if (payloadClass.isSealed() && !payloadClass.isEnum() && (own.isEmpty() || !needsOne)) {
            return Stream.concat(
                    own.stream(),
                    Stream.of(payloadClass.getPermittedSubclasses())
                            .flatMap(subtype -> beansOf(ResolvableType.forClass(subtype), needsOne)));
        } else if (needsOne) {
            String bean = "MessageType<" + payloadClass.getSimpleName() + "> bean";
            check(!own.isEmpty(), "needs a " + bean + ", which names its exchange, routing key and codec");
            check(
                    own.size() == 1,
                    "matches more than one " + bean + "; choose from "
                            + own.stream().map(MessageType::name).toList() + " with types");
        }
        return own.stream();
    }

    private void check(boolean condition, String problem) {
        if (!condition) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    "@OutboxListener " + ClassUtils.getQualifiedMethodName(method) + " " + problem + ".",
                    "");
        }
    }

    private interface Call {
        void with(Object argument) throws Exception;
    }
}
