package io.rabbitoutbox.json;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reaches Jackson's Kotlin modules, and the Kotlin reflection that comes with them, without depending on either. */
public final class Kotlin {
    private Kotlin() {}

    /** The module in its default settings, if it is on the class path. Each version of Jackson has its own. */
    public static <M> Optional<M> module(Class<M> type, String jacksonPackage) {
        try {
            Class<?> builder = Class.forName(jacksonPackage + ".module.kotlin.KotlinModule$Builder");
            return Optional.of(type.cast(
                    builder.getMethod("build").invoke(builder.getConstructor().newInstance())));
        } catch (ClassNotFoundException e) {
            return Optional.empty();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Jackson's Kotlin module cannot be set up", e);
        }
    }

    /** The parameters of a class's primary constructor that have a default, if the module is what creates it. */
    public static Set<String> optionalParameters(Class<?> type, Object instantiator) {
        Set<String> names = new HashSet<>();
        if (!instantiator.getClass().getSimpleName().equals("KotlinValueInstantiator")) {
            return names;
        }
        try {
            Object kotlinClass = method("kotlin.jvm.JvmClassMappingKt", "getKotlinClass", Class.class)
                    .invoke(null, type);
            Object constructor = method(
                            "kotlin.reflect.full.KClasses",
                            "getPrimaryConstructor",
                            Class.forName("kotlin.reflect.KClass"))
                    .invoke(null, kotlinClass);
            if (constructor != null) {
                for (Object parameter : (List<?>)
                        method("kotlin.reflect.KCallable", "getParameters").invoke(constructor)) {
                    if ((boolean)
                            method("kotlin.reflect.KParameter", "isOptional").invoke(parameter)) {
                        names.add((String)
                                method("kotlin.reflect.KParameter", "getName").invoke(parameter));
                    }
                }
            }
            return names;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Kotlin's reflection failed on " + type.getName(), e);
        }
    }

    private static Method method(String owner, String name, Class<?>... parameters)
            throws ReflectiveOperationException {
        return Class.forName(owner).getMethod(name, parameters);
    }
}
