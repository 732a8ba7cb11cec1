groups:
  - name: watcher
    rules:
      # Paused and unscheduled watches have no next run, so they are never stale.
      - alert: WatchStale
        expr: time() - watcher_next_run_timestamp_seconds > 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.watch }} was due over an hour ago and has not run."

      - alert: WatchFailing
        expr: watcher_failing == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The last run of {{ $labels.watch }} failed; `watcher status` says why."

      - alert: WatchDegraded
        expr: watcher_degraded == 1
        labels:
          severity: warning
        annotations:
          summary: "Part of {{ $labels.watch }} goes on failing; `watcher status` says why."

      # Without this, those above would fall silent with the server.
      - alert: WatcherDown
        expr: up{job="watcher"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "watcher at {{ $labels.instance }} is down, or refuses the token."
