# Prometheus alert rules, for a scrape job named "thera".
groups:
  - name: thera
    rules:
      - alert: TheraNodeDown
        expr: up{job="thera"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TheraStoreAway
        expr: thera_store_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store, so nobody can play there."

      - alert: TheraStoreErrors
        expr: rate(thera_redis_errors_total[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Calls from {{ $labels.instance }} to its store keep failing. Is its disk full?"

      - alert: TheraStoreFilling
        expr: thera_store_memory_ratio > 0.7
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The store of {{ $labels.instance }} uses over 70% of its memory. At 90% new matches are refused."

      - alert: TheraSlowCommits
        expr: histogram_quantile(0.99, rate(thera_commit_seconds_bucket[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "One commit in 100 on {{ $labels.instance }} takes over 100 ms. Look at the store's disk."

      - alert: TheraLateDeadlines
        expr: histogram_quantile(0.9, rate(thera_deadline_lag_seconds_bucket[10m])) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Time-outs on {{ $labels.instance }} come over 250 ms late. Add workers or nodes."

      - alert: TheraPlayersLimited
        expr: sum by (instance) (rate(thera_refusals_total{reason=~"RATE_LIMITED|LIMIT_REACHED"}[5m])) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps refusing calls at a limit. Behind a proxy, check --trusted-proxies."

      - alert: TheraNoRunner
        expr: thera_work_waiting > 0 and thera_runners == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Handed-in bots wait on {{ $labels.instance }}, and no runner is online."

      - alert: TheraRunnersFailing
        expr: increase(thera_work_lost_total[15m]) > 20
        labels:
          severity: warning
        annotations:
          summary: "Runners keep losing work or giving it back. The log of {{ $labels.instance }} says which."
