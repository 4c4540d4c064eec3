# The sidecar with a PostgreSQL and a RabbitMQ to try it on. Set PASSWORD to 16 or more letters and digits. It is also
# the token of the dashboard, at http://localhost:8080.
services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: outbox
      POSTGRES_PASSWORD: ${PASSWORD:?}
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, outbox]
      interval: 2s
      retries: 30
  rabbitmq:
    image: rabbitmq:4.2
    environment:
      RABBITMQ_DEFAULT_USER: outbox
      RABBITMQ_DEFAULT_PASS: ${PASSWORD:?}
    ports: ["127.0.0.1:5672:5672"]
  sidecar:
    build: .
    environment:
      OUTBOX_JDBC_URL: jdbc:postgresql://postgres/outbox
      OUTBOX_JDBC_USER: outbox
      OUTBOX_JDBC_PASSWORD: ${PASSWORD:?}
      OUTBOX_AMQP_URI: amqp://outbox:${PASSWORD:?}@rabbitmq
      OUTBOX_HTTP_TOKEN: ${PASSWORD:?}
      OUTBOX_MIGRATE: "true"
    ports: ["127.0.0.1:8080:8080"]
    stop_grace_period: 20s
    depends_on:
      postgres:
        condition: service_healthy
      rabbitmq:
        condition: service_started
