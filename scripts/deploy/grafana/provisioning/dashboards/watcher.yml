apiVersion: 1

providers:
  - name: watcher
    type: file
    options:
      path: /etc/grafana/dashboards
