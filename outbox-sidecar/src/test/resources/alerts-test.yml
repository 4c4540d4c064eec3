# For promtool test rules. Outbox "sick" has every fault, "well" has none, and the database of "blind" is away.
# In "paused", "just-paused" and "tripped", messages pile up for a reason that has an alert of its own.
rule_files: [../../../monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="j",instance="gone"}', values: 1x5 0x40}
      - {series: 'outbox_ready{job="j",instance="gone",outbox="gone"}', values: 1x5 stale}
      - {series: 'up{job="other",instance="x"}', values: 0x45}
      - {series: 'outbox_ready{outbox="sick"}', values: 0x45}
      - {series: 'outbox_ready{outbox="well"}', values: 1x45}
      - {series: 'outbox_stale{outbox="blind",source="database"}', values: 1x45}
      - {series: 'outbox_stale{outbox="well",source="database"}', values: 0x45}
      - {series: 'outbox_relays{outbox="sick"}', values: 0x45}
      - {series: 'outbox_relays{outbox="well"}', values: 2x45}
      - {series: 'outbox_oldest_age_seconds{outbox="sick"}', values: 0+60x45}
      - {series: 'outbox_oldest_age_seconds{outbox="well"}', values: 1x45}
      - {series: 'outbox_nacked_total{outbox="sick"}', values: 0+5x45}
      - {series: 'outbox_nacked_total{outbox="well"}', values: 7x45}
      - {series: 'outbox_parked_messages{outbox="sick",cause="invalid"}', values: 3x45}
      - {series: 'outbox_parked_messages{outbox="well",cause="invalid"}', values: 0x45}
      - {series: 'outbox_held_messages{outbox="sick"}', values: 3x45}
      - {series: 'outbox_held_messages{outbox="well"}', values: 0x45}
      - {series: 'outbox_queue_messages{outbox="sick",queue="a",role="work"}', values: 20000x45}
      - {series: 'outbox_queue_consumers{outbox="sick",queue="a",role="work"}', values: 0x45}
      - {series: 'outbox_queue_messages{outbox="sick",queue="a.dead",role="dead"}', values: 1x45}
      - {series: 'outbox_queue_messages{outbox="well",queue="b",role="work"}', values: 5x45}
      - {series: 'outbox_queue_consumers{outbox="well",queue="b",role="work"}', values: 1x45}
      - {series: 'outbox_queue_messages{outbox="well",queue="b.retry.1m",role="rung"}', values: 5x45}
      - {series: 'outbox_queue_consumers{outbox="well",queue="b.retry.1m",role="rung"}', values: 0x45}
      - {series: 'outbox_queue_messages{outbox="sick",queue="old",role="left"}', values: 5x45}
      - {series: 'outbox_queue_stopped{outbox="sick",queue="a",role="work"}', values: 0x45}
      - {series: 'outbox_relay_paused{outbox="sick"}', values: 0x45}
      - {series: 'outbox_subscription_paused{outbox="sick",subscription="a"}', values: 0x45}
      - {series: 'outbox_breaker_open{outbox="sick",subscription="a"}', values: 0x45}
      - {series: 'outbox_queue_messages{outbox="well",queue="old",role="left"}', values: 0x45}
      - {series: 'outbox_held_messages{outbox="paused"}', values: 250x45}
      - {series: 'outbox_queue_messages{outbox="paused",queue="c",role="work"}', values: 20000x45}
      - {series: 'outbox_queue_consumers{outbox="paused",queue="c",role="work"}', values: 0x45}
      - {series: 'outbox_queue_stopped{outbox="paused",queue="c",role="work"}', values: 1x45}
      - {series: 'outbox_subscription_paused{outbox="paused",subscription="c"}', values: 1x45}
      - {series: 'outbox_breaker_open{outbox="paused",subscription="c"}', values: 1x45}
      - {series: 'outbox_relay_paused{outbox="paused"}', values: 1x45}
      - {series: 'outbox_oldest_age_seconds{outbox="paused"}', values: 0+60x45}
      - {series: 'outbox_subscription_paused{outbox="just-paused",subscription="c"}', values: 0x20 1x25}
      - {series: 'outbox_held_messages{outbox="tripped"}', values: 250x45}
      - {series: 'outbox_queue_messages{outbox="tripped",queue="c",role="work"}', values: 20000x45}
      - {series: 'outbox_queue_consumers{outbox="tripped",queue="c",role="work"}', values: 0x45}
      - {series: 'outbox_queue_stopped{outbox="tripped",queue="c",role="work"}', values: 1x45}
      - {series: 'outbox_subscription_paused{outbox="tripped",subscription="c"}', values: 0x45}
      - {series: 'outbox_breaker_open{outbox="tripped",subscription="c"}', values: 2x45}
    promql_expr_test:
      - expr: count by (alertname, outbox) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="OutboxSidecarDown"}', value: 1}
          - {labels: '{alertname="OutboxNotReady",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxMetricsStale",outbox="blind"}', value: 1}
          - {labels: '{alertname="OutboxNoRelay",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxBacklogOld",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxBrokerRefusing",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxMessagesParked",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxMessagesHeld",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxConsumerMissing",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxQueueDeep",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxQueueNotCollected",outbox="sick"}', value: 1}
          - {labels: '{alertname="OutboxPauseForgotten",outbox="paused"}', value: 2}
          - {labels: '{alertname="OutboxBreakerOpen",outbox="tripped"}', value: 1}
          - {labels: '{alertname="OutboxQueueLeftBehind",outbox="sick"}', value: 1}
