package io.rabbitoutbox.layout;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads the modules' compiled classes. */
class LayoutTest {
    @ParameterizedTest
    @ValueSource(strings = {"core", "jdbc", "amqp", "testkit", "sidecar", "spring-boot-starter"})
    void packagesAreSmallAndFormNoCycle(String module) {
        JavaClasses classes = new ClassFileImporter().importPath(Path.of("../outbox-" + module, "target/classes"));

        assertThat(classes).isNotEmpty();
        slices().matching("io.(**)").should().beFreeOfCycles().check(classes);
        assertThat(classes.stream()
                        .filter(type ->
                                type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                        .collect(groupingBy(JavaClass::getPackageName, counting())))
                .allSatisfy((name, count) -> assertThat(count).as(name).isLessThan(25));
    }
}
