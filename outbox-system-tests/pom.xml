<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rabbitoutbox</groupId>
    <artifactId>outbox-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>outbox-system-tests</artifactId>
  <description>The public API against real servers and faults.</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rabbitoutbox</groupId>
      <artifactId>outbox-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rabbitoutbox</groupId>
      <artifactId>outbox-jdbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rabbitoutbox</groupId>
      <artifactId>outbox-amqp</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rabbitoutbox</groupId>
      <artifactId>outbox-dev-servers</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.mysql</groupId>
      <artifactId>mysql-connector-j</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
