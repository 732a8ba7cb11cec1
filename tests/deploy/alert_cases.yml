# For `promtool test rules`. Time starts at 0, and there is a sample each minute.
rule_files:
  - ../../scripts/deploy/prometheus/alerts.yml

tests:
  - interval: 1m
    input_series:
      - series: watcher_next_run_timestamp_seconds{watch="stuck"}
        values: 600+0x180
      - series: watcher_next_run_timestamp_seconds{watch="each-minute"}
        values: 0+60x180
      - series: watcher_next_run_timestamp_seconds{watch="weekly"}
        values: 604800+0x180
      - series: watcher_next_run_timestamp_seconds{watch="paused"}
        values: 600 600 stale
    alert_rule_test:
      - { alertname: WatchStale, eval_time: 60m, exp_alerts: [] }
      - alertname: WatchStale
        eval_time: 120m
        exp_alerts:
          - exp_labels: { watch: stuck, severity: warning }
            exp_annotations:
              summary: stuck was due over an hour ago and has not run.

  - interval: 1m
    input_series:
      - series: watcher_failing{watch="broken"}
        values: 1+0x40 0+0x20
      - series: watcher_failing{watch="blip"}
        values: 0+0x25 1+0x10 0+0x25
      - series: watcher_degraded{watch="barred"}
        values: 1+0x5 0+0x55
    alert_rule_test:
      - alertname: WatchDegraded
        eval_time: 2m
        exp_alerts:
          - exp_labels: { watch: barred, severity: warning }
            exp_annotations:
              summary: Part of barred goes on failing; `watcher status` says why.
      - alertname: WatchFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { watch: broken, severity: warning }
            exp_annotations:
              summary: The last run of broken failed; `watcher status` says why.
      - { alertname: WatchFailing, eval_time: 50m, exp_alerts: [] }

  - interval: 1m
    input_series:
      - series: up{job="watcher", instance="web:8080"}
        values: 1+0x5 0+0x15
    alert_rule_test:
      - { alertname: WatcherDown, eval_time: 8m, exp_alerts: [] }
      - alertname: WatcherDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: watcher, instance: "web:8080", severity: critical }
            exp_annotations:
              summary: watcher at web:8080 is down, or refuses the token.
