# For `promtool test rules`: every alert fires for the sick node, and none for the well one.
rule_files: [../../../deploy/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="thera", instance="sick"}', values: 0x30 }
      - { series: 'up{job="thera", instance="well"}', values: 1x30 }
      - { series: 'thera_store_up{instance="sick"}', values: 0x30 }
      - { series: 'thera_store_up{instance="well"}', values: 1x30 }
      - { series: 'thera_store_memory_ratio{instance="sick"}', values: 0.8x30 }
      - { series: 'thera_store_memory_ratio{instance="well"}', values: 0.2x30 }
      - { series: 'thera_redis_errors_total{instance="sick"}', values: 0+5x30 }
      - { series: 'thera_redis_errors_total{instance="well"}', values: 0x20 3x10 }
      - { series: 'thera_commit_seconds_bucket{instance="sick", le="0.1"}', values: 0+90x30 }
      - { series: 'thera_commit_seconds_bucket{instance="sick", le="1.0"}', values: 0+100x30 }
      - { series: 'thera_commit_seconds_bucket{instance="sick", le="+Inf"}', values: 0+100x30 }
      - { series: 'thera_commit_seconds_bucket{instance="well", le="0.1"}', values: 0+100x30 }
      - { series: 'thera_commit_seconds_bucket{instance="well", le="+Inf"}', values: 0+100x30 }
      - { series: 'thera_deadline_lag_seconds_bucket{instance="sick", le="0.25"}', values: 0+5x30 }
      - { series: 'thera_deadline_lag_seconds_bucket{instance="sick", le="1.0"}', values: 0+9x30 }
      - { series: 'thera_deadline_lag_seconds_bucket{instance="sick", le="+Inf"}', values: 0+9x30 }
      - { series: 'thera_deadline_lag_seconds_bucket{instance="well", le="0.25"}', values: 0+9x30 }
      - { series: 'thera_deadline_lag_seconds_bucket{instance="well", le="+Inf"}', values: 0+9x30 }
      - { series: 'thera_refusals_total{instance="sick", reason="RATE_LIMITED"}', values: 0+600x30 }
      - { series: 'thera_refusals_total{instance="well", reason="ILLEGAL_ACTION"}', values: 0+600x30 }
      - { series: 'thera_work_waiting{instance="sick"}', values: 2x30 }
      - { series: 'thera_runners{instance="sick"}', values: 0x30 }
      - { series: 'thera_work_waiting{instance="well"}', values: 50x30 }
      - { series: 'thera_runners{instance="well"}', values: 1x30 }
      - { series: 'thera_work_lost_total{instance="sick"}', values: 0+2x30 }
      - { series: 'thera_work_lost_total{instance="well"}', values: 0x20 8x10 }
    promql_expr_test:
      - expr: count by (instance) (count by (instance, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 25m
        exp_samples:
          - { labels: '{instance="sick"}', value: 9 }
