# For promtool test rules. Outbox "sick" has every fault, "well" has none, and the database of "blind" is away.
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
