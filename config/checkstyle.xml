<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker">
  <module name="TreeWalker">
    <module name="ImportControl">
      <property name="file" value="${config_dir}/import-control.xml"/>
    </module>

    <!-- These stand in for doclint's "missing" group, which also demands a tag for every parameter. -->
    <module name="MissingJavadocType">
      <property name="scope" value="protected"/>
    </module>
    <module name="MissingJavadocMethod">
      <property name="scope" value="protected"/>
      <!-- A compact constructor is left out: its record's comment describes it. -->
      <property name="tokens" value="METHOD_DEF, CTOR_DEF, ANNOTATION_FIELD_DEF"/>
    </module>
    <module name="JavadocVariable">
      <property name="accessModifiers" value="public, protected"/>
      <property name="tokens" value="VARIABLE_DEF"/>
    </module>
  </module>

  <!-- Nobody programs against tests, packages that are not exported, or the modules that are only run. -->
  <module name="SuppressionSingleFilter">
    <property name="checks" value="Javadoc"/>
    <property name="files" value="[\\/](src[\\/]test|rabbitoutbox[\\/]((.*[\\/])?internal|text|validation|json|content|runtime|enqueue|observe|intercept|declare|consume|(relay|subscription|jdbc|amqp|sidecar|spring)[\\/]\w+)|outbox-example|outbox-system-tests)[\\/]"/>
  </module>
  <!-- A library module's own tests may set up their fixtures with whatever is on their class path. -->
  <module name="SuppressionSingleFilter">
    <property name="checks" value="ImportControl"/>
    <property name="files" value="outbox-(core|jdbc|amqp|sidecar|spring[^\\/]*)[\\/]src[\\/]test[\\/]"/>
  </module>
</module>
