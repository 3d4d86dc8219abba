<?xml version="1.0" encoding="UTF-8"?>
<!-- MirrorMaker 2. It has jars of its own, so that it can meet any release of the brokers. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.kafkaretention</groupId>
  <artifactId>lab-mirror</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-mirror</artifactId>
      <version>4.3.1</version>
    </dependency>
  </dependencies>
</project>
