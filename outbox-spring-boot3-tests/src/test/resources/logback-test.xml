<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %message%n%exception{2}</pattern>
    </encoder>
  </appender>
  <!-- Many of these tests make a start fail. -->
  <logger name="org.springframework.boot" level="OFF"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
