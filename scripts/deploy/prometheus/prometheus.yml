global:
  scrape_interval: 1m
  evaluation_interval: 1m

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: watcher
    authorization:
      credentials_file: /run/secrets/watcher_token
    static_configs:
      - targets: ["web:8080"]
