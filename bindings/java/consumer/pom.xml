<?xml version="1.0" encoding="UTF-8"?>
<!-- A user's program, which `.ci/slow/jar` packages in each of the usual ways. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>app</groupId>
  <artifactId>app</artifactId>
  <version>0</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
  </properties>

  <dependencies>
    <dependency><groupId>wbc</groupId><artifactId>wbc</artifactId><version>${env.VERSION}</version></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <id>shaded</id>
            <goals><goal>shade</goal></goals>
            <configuration>
              <outputFile>target/shaded.jar</outputFile>
              <minimizeJar>true</minimizeJar>
            </configuration>
          </execution>
          <execution>
            <id>relocated</id>
            <goals><goal>shade</goal></goals>
            <configuration>
              <outputFile>target/relocated.jar</outputFile>
              <relocations>
                <relocation><pattern>wbc</pattern><shadedPattern>app.hidden.wbc</shadedPattern></relocation>
              </relocations>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
        <version>4.2.0</version>
        <executions>
          <execution>
            <goals><goal>repackage</goal></goals>
            <configuration><classifier>boot</classifier></configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
