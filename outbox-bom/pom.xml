<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rabbitoutbox</groupId>
    <artifactId>outbox-build</artifactId>
    <version>0.2.0</version>
    <relativePath>../outbox-build</relativePath>
  </parent>

  <artifactId>outbox-bom</artifactId>
  <packaging>pom</packaging>
  <description>Aligns the versions of the Rabbit Outbox libraries, and of nothing else.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.rabbitoutbox</groupId>
        <artifactId>outbox-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rabbitoutbox</groupId>
        <artifactId>outbox-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rabbitoutbox</groupId>
        <artifactId>outbox-amqp</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rabbitoutbox</groupId>
        <artifactId>outbox-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rabbitoutbox</groupId>
        <artifactId>outbox-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
