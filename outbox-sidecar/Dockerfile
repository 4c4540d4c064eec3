# Build the jar first: mvn -Dquick -DskipTests -pl outbox-sidecar -am package
FROM eclipse-temurin:17-jre
COPY target/outbox-sidecar.jar /opt/outbox-sidecar.jar
USER 65534:65534
# On this address the dashboard needs OUTBOX_HTTP_TOKEN. Metrics and health do not.
ENV OUTBOX_HTTP_HOST=0.0.0.0 OUTBOX_HTTP_PORT=8080
EXPOSE 8080
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=60", "-jar", "/opt/outbox-sidecar.jar"]
CMD ["run"]
