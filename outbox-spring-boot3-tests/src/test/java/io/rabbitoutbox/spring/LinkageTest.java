package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ClassUtils;

/** The library is compiled against other versions than a BOM gives it, and no test takes every path. */
class LinkageTest {
    /** Code that is loaded only where its library is present, and tests. */
    private static final String OPTIONAL = ".*(/Boot\\dHealth|/jackson3/|/FlywayRunner|/servers/|/test-classes/).*";

    private final Set<String> missing = new TreeSet<>();
    private final Set<String> checked = new HashSet<>();

    @Test
    void everyMethodThatTheLibraryCallsExistsInTheBomsVersions() throws IOException {
        for (Resource type :
                new PathMatchingResourcePatternResolver().getResources("classpath*:io/rabbitoutbox/**/*.class")) {
            if (!type.getURL().toString().matches(OPTIONAL)) {
                new ClassReader(type.getContentAsByteArray()).accept(new Calls(), ClassReader.SKIP_DEBUG);
            }
        }
        assertThat(checked)
                .anyMatch(call -> call.startsWith("com/rabbitmq"))
                .anyMatch(call -> call.startsWith("io/micrometer"));
        assertThat(missing).isEmpty();
    }

    private void check(String owner, String name, String descriptor) {
        String call = owner + "." + name + descriptor;
        if (!owner.matches("(java|\\[|io/rabbitoutbox).*") && checked.add(call)) {
            Class<?> type = ClassUtils.resolveClassName(owner.replace('/', '.'), null);
            boolean exists = name.equals("<init>")
                    ? Stream.of(type.getDeclaredConstructors())
                            .anyMatch(found ->
                                    Type.getConstructorDescriptor(found).equals(descriptor))
                    : Stream.of(type.getMethods(), type.getDeclaredMethods(), Object.class.getMethods())
                            .flatMap(Stream::of)
                            .anyMatch(found -> found.getName().equals(name)
                                    && Type.getMethodDescriptor(found).equals(descriptor));
            if (!exists) {
                missing.add(call);
            }
        }
    }

    private final class Calls extends ClassVisitor {
        Calls() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        @Override
        public MethodVisitor visitMethod(int access, String method, String type, String signature, String[] thrown) {
            return new MethodVisitor(api) {
                @Override
                public void visitMethodInsn(
                        int opcode, String owner, String name, String descriptor, boolean ofInterface) {
                    check(owner, name, descriptor);
                }

                @Override
                public void visitInvokeDynamicInsn(
                        String name, String descriptor, Handle bootstrap, Object... arguments) {
                    for (Object argument : arguments) {
                        if (argument instanceof Handle reference) {
                            check(reference.getOwner(), reference.getName(), reference.getDesc());
                        }
                    }
                }
            };
        }
    }
}
