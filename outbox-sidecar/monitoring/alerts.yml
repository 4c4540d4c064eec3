# Prometheus alert rules. docs/operations.md has an entry for each, under the alert's name.
groups:
  - name: rabbit-outbox
    rules:
      - alert: OutboxSidecarDown
        expr: (up == 0 and on (job, instance) last_over_time(outbox_ready[1d])) or absent(outbox_ready)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A sidecar cannot be scraped, so the other alerts are blind.

      - alert: OutboxNotReady
        expr: outbox_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Outbox {{ $labels.outbox }} cannot make progress; /health/ready names the cause."

      - alert: OutboxMetricsStale
        expr: outbox_stale == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.source }} of outbox {{ $labels.outbox }} does not answer."

      - alert: OutboxNoRelay
        expr: max by (job, outbox) (outbox_relays) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No relay of outbox {{ $labels.outbox }} is connected to the broker."

      - alert: OutboxBacklogOld
        expr: max by (job, outbox) (outbox_oldest_age_seconds) > 300 unless on (job, outbox) outbox_relay_paused == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A message has waited {{ $value | humanizeDuration }} in outbox {{ $labels.outbox }}."

      - alert: OutboxBrokerRefusing
        expr: sum by (job, outbox) (rate(outbox_nacked_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A full queue keeps refusing messages of outbox {{ $labels.outbox }}."

      - alert: OutboxMessagesParked
        expr: max by (job, outbox, cause) (outbox_parked_messages) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} parked as {{ $labels.cause }} in outbox {{ $labels.outbox }}."

      - alert: OutboxMessagesHeld
        expr: >-
          max by (job, outbox) (outbox_held_messages) > 0
          unless on (job, outbox) (outbox_subscription_paused == 1 or outbox_breaker_open > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Received messages have waited in the holds of outbox {{ $labels.outbox }} for half an hour."

      - alert: OutboxConsumerMissing
        expr: >-
          max by (job, outbox, queue) (outbox_queue_messages{role="work"} > 0 and outbox_queue_consumers == 0)
          unless on (job, outbox, queue) outbox_queue_stopped == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Queue {{ $labels.queue }} has messages and no consumer."

      - alert: OutboxQueueDeep
        expr: >-
          max by (job, outbox, queue) (outbox_queue_messages{role=~"work|due"}) > 10000
          unless on (job, outbox, queue) outbox_queue_stopped == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The consumers of queue {{ $labels.queue }} do not keep up."

      - alert: OutboxQueueNotCollected
        expr: max by (job, outbox, queue) (outbox_queue_messages{role=~"dead|capture"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Nobody collects the messages in queue {{ $labels.queue }}."

      - alert: OutboxPauseForgotten
        expr: max by (job, outbox, subscription) (outbox_subscription_paused == 1 or outbox_relay_paused == 1)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ or $labels.subscription "The relay" }} of outbox {{ $labels.outbox }} has been paused for half an hour.'

      - alert: OutboxBreakerOpen
        expr: max by (job, outbox, subscription) (outbox_breaker_open > 0 unless outbox_subscription_paused == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "All that subscription {{ $labels.subscription }} tries fails, so its circuit breaker has stopped it."

      - alert: OutboxQueueLeftBehind
        expr: max by (job, outbox, queue) (outbox_queue_messages{role="left"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Messages are stranded in queue {{ $labels.queue }}, which its subscription no longer uses."
