<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.rabbitoutbox</groupId>
  <artifactId>outbox-build</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <description>Plugins and gates. It sets no library's version, so a module can take those from another BOM.</description>

  <properties>
    <!-- The JTA tests use the versions of Quarkus 3.33. -->
    <agroal.version>3.0.1</agroal.version>
    <narayana.version>7.3.3.Final</narayana.version>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- A fixed time for the jars' entries makes the build reproducible. -->
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.deploy.skip>false</maven.deploy.skip>
    <!-- For the tests' JVMs, which end before the optimising compiler would pay for itself. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
    <spring-boot3.version>3.5.16</spring-boot3.version>
    <!-- That of Boot 3, which the test kit compiles against. -->
    <spring-framework.version>6.2.19</spring-framework.version>
    <spring-boot4.version>4.2.0</spring-boot4.version>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <parameters>true</parameters>
            <!-- Tests share the packages that they test, and use libraries that the modules do not. -->
            <useModulePath>false</useModulePath>
            <compilerArgs>
              <arg>-Werror</arg>
              <!-- "try" objects to a resource that only marks a scope, as in try (var outage = proxy.refuse()). -->
              <!-- "classfile" objects to annotations that a dependency leaves off the class path. -->
              <arg>-Xlint:all,-try,-classfile</arg>
              <!-- "missing" demands tags that repeat the sentence; Checkstyle reports missing comments instead. -->
              <arg>-Xdoclint:all/protected,-missing</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <useModulePath>false</useModulePath>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <!-- Also sorts imports and removes the unused ones. -->
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>gates</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <properties>
        <!-- The import rules see only imports, so a fully qualified name must not get around them. -->
        <errorprone>-Xplugin:ErrorProne -Xep:UnnecessarilyFullyQualified:ERROR -Xep:WildcardImport:ERROR</errorprone>
        <nullaway>-Xep:NullAway:ERROR -Xep:RequireExplicitNullMarking:ERROR -XepOpt:NullAway:JSpecifyMode=true</nullaway>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-clean-plugin</artifactId>
            <executions>
              <!-- Classes left by a quick build look up to date, so Error Prone would never see their sources. -->
              <execution>
                <id>drop-unchecked-classes</id>
                <phase>initialize</phase>
                <goals>
                  <goal>clean</goal>
                </goals>
                <configuration>
                  <excludeDefaultDirectories>true</excludeDefaultDirectories>
                  <filesets>
                    <fileset>
                      <directory>${project.build.outputDirectory}</directory>
                    </fileset>
                    <fileset>
                      <directory>${project.build.testOutputDirectory}</directory>
                    </fileset>
                  </filesets>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <!-- The last version that runs on Java 17. -->
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} ${nullaway} -XepOpt:NullAway:OnlyNullMarked=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <!-- Tests pass null on purpose, and set their fields in @BeforeEach. -->
                    <arg>${errorprone} -Xep:NullAway:OFF -Xep:RequireExplicitNullMarking:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>process-test-classes</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-checkstyle-plugin</artifactId>
            <version>3.6.0</version>
            <configuration>
              <configLocation>${maven.multiModuleProjectDirectory}/config/checkstyle.xml</configLocation>
              <propertyExpansion>config_dir=${maven.multiModuleProjectDirectory}/config</propertyExpansion>
              <includeTestSourceDirectory>true</includeTestSourceDirectory>
              <!-- Checkstyle cannot parse it. -->
              <excludes>module-info.java</excludes>
            </configuration>
            <dependencies>
              <dependency>
                <groupId>com.puppycrawl.tools</groupId>
                <artifactId>checkstyle</artifactId>
                <!-- The last version that runs on Java 17. -->
                <version>12.3.1</version>
              </dependency>
            </dependencies>
            <executions>
              <execution>
                <phase>process-test-classes</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>release</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.4.0</version>
            <configuration>
              <skipSource>${maven.deploy.skip}</skipSource>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <skip>${maven.deploy.skip}</skip>
              <doclint>all,-missing</doclint>
              <excludePackageNames>*.internal:*.internal.*</excludePackageNames>
              <detectOfflineLinks>false</detectOfflineLinks>
              <notimestamp>true</notimestamp>
              <quiet>true</quiet>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- scripts/check-api sets this to a folder with the jars of an earlier release. -->
    <profile>
      <id>compatibility</id>
      <activation>
        <property>
          <name>earlier</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <version>0.27.0</version>
            <configuration>
              <skip>${maven.deploy.skip}</skip>
              <oldVersion>
                <file>
                  <path>${earlier}/${project.artifactId}.jar</path>
                </file>
              </oldVersion>
              <parameter>
                <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
                <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
                <onlyModified>true</onlyModified>
                <!-- An earlier jar may extend internal types that the present outbox-core no longer has. -->
                <ignoreMissingClassesByRegularExpressions>
                  <ignoreMissingClassesByRegularExpression>io\.rabbitoutbox\.(spi|internal)\..*</ignoreMissingClassesByRegularExpression>
                </ignoreMissingClassesByRegularExpressions>
                <!-- Only the library's own modules use these, and they are released together. -->
                <excludes>
                  <exclude>io.rabbitoutbox.internal</exclude>
                  <exclude>io.rabbitoutbox.Store</exclude>
                  <exclude>io.rabbitoutbox.Broker</exclude>
                  <exclude>io.rabbitoutbox.spi</exclude>
                  <exclude>io.rabbitoutbox.amqp.Rabbit#ports()</exclude>
                  <exclude>io.rabbitoutbox.jdbc.JdbcStore#ports()</exclude>
                  <exclude>io.rabbitoutbox.amqp.Inspector*</exclude>
                  <exclude>io.rabbitoutbox.jdbc.Diagnostics</exclude>
                  <!-- New methods of interfaces that only the library implements. -->
                  <exclude>io.rabbitoutbox.monitor.HeldKey#nextAttemptAt()</exclude>
                  <exclude>io.rabbitoutbox.monitor.RelayInfo#host()</exclude>
                  <exclude>io.rabbitoutbox.monitor.RelayInfo#role()</exclude>
                  <!-- The members of this package-private interface look public in the class file. -->
                  <exclude>io.rabbitoutbox.subscription.Turn$*</exclude>
                  <!-- Public for Spring alone. The names of the properties are what users depend on. -->
                  <exclude>io.rabbitoutbox.spring.OutboxProperties*</exclude>
                  <exclude>io.rabbitoutbox.spring.OutboxRuntime</exclude>
                  <exclude>io.rabbitoutbox.spring.broker</exclude>
                  <exclude>io.rabbitoutbox.spring.health</exclude>
                  <exclude>io.rabbitoutbox.spring.transaction</exclude>
                </excludes>
              </parameter>
            </configuration>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>cmp</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
