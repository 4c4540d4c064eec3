<?xml version="1.0"?>
<!DOCTYPE import-control PUBLIC "-//Checkstyle//DTD ImportControl Configuration 1.4//EN"
    "https://checkstyle.org/dtds/import_control_1_4.dtd">
<!-- The first matching rule wins. A subpackage's rules come first, then the root's, which are those of the core. -->
<import-control pkg="io.rabbitoutbox" strategyOnMismatch="allowed">
  <allow class="java.sql.Connection"/>
  <allow class="java.sql.SQLException"/>
  <disallow pkg="(javax?\.sql|org\.jdbi|org\.flywaydb|com\.rabbitmq)" regex="true"/>
  <disallow pkg="io\.rabbitoutbox\.(jdbc|amqp|servers|example|systemtests|sidecar|spring|testkit|benchmarks)" regex="true"/>

  <subpackage name="jdbc">
    <allow pkg="(javax?\.sql|org\.jdbi|org\.flywaydb|io\.rabbitoutbox\.jdbc)" regex="true"/>
  </subpackage>

  <subpackage name="amqp">
    <allow pkg="(com\.rabbitmq|io\.rabbitoutbox\.amqp)" regex="true"/>
  </subpackage>

  <subpackage name="servers" strategyOnMismatch="allowed">
    <allow pkg="io.rabbitoutbox.servers"/>
    <disallow pkg="io.rabbitoutbox"/>
  </subpackage>

  <subpackage name="testkit" strategyOnMismatch="allowed">
    <disallow pkg="(com\.rabbitmq|io\.rabbitoutbox\.amqp)" regex="true"/>
  </subpackage>

  <!-- These wire the modules together and hold no delivery logic, so they have no use for the broker's client. -->
  <subpackage name="(sidecar|spring)" regex="true" strategyOnMismatch="allowed">
    <disallow pkg="com.rabbitmq"/>
    <!-- Of the library they use what is exported to everyone, and of its ports only those that are named here. -->
    <allow class="io\.rabbitoutbox(\.(actions|amqp|control|jdbc|jackson3|logging|lookup|monitor|parking|relay|sent|subscription|topology))?\.[A-Z].*" regex="true"/>
    <allow class="io\.rabbitoutbox\.spi\.(broker\.BrokerPorts(\.Depth)?|store\.(StorePorts|Wakeups|TransientFailure)|TypeIdCodec)" regex="true"/>
    <allow pkg="io\.rabbitoutbox\.(sidecar|spring)" regex="true"/>
    <disallow pkg="io.rabbitoutbox"/>
    <!-- It hands the application's own beans for that client to the Rabbit builder. -->
    <subpackage name="broker">
      <file name="RabbitClientBeans">
        <allow pkg="com.rabbitmq"/>
      </file>
    </subpackage>
  </subpackage>

  <!-- These see the library as its users do. -->
  <subpackage name="(example|systemtests|benchmarks)" regex="true" strategyOnMismatch="allowed">
    <disallow pkg="io\.rabbitoutbox\.(spi|text|validation|json|content|runtime|enqueue|observe|intercept|declare|consume)" regex="true"/>
    <disallow class="io\.rabbitoutbox\.(relay|subscription|jdbc|amqp|sidecar)\.[a-z]+\..*" regex="true"/>
    <!-- They count the ids that a relay's polls cover, since no server counts the deleted rows that it walks over. -->
    <subpackage name="bounded">
      <file name="Reads|ScanCostTest" regex="true">
        <allow pkg="io.rabbitoutbox.spi"/>
      </file>
    </subpackage>
    <!-- It takes the confirms out of the broker's port, to show that the crash suite notices. -->
    <subpackage name="crash">
      <file name="Sabotage">
        <allow pkg="io.rabbitoutbox.spi"/>
      </file>
    </subpackage>
  </subpackage>
</import-control>
