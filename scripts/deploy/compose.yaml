# docs/servers.md lists the variables, which Compose also reads from .env in this folder.
name: watcher

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-watcher: &watcher
  <<: *service
  build:
    context: ../..
    dockerfile: scripts/deploy/Dockerfile
    args:
      WITH_BROWSER: ${WITH_BROWSER:-false}
  init: true
  read_only: true
  tmpfs:
    - /tmp
    - /home/watcher:uid=10001,gid=10001
  volumes:
    - store:/data
  # The variables that watches name in their settings.
  env_file:
    - path: watcher.env
      required: false
  stop_grace_period: 1m

services:
  web:
    <<: *watcher
    environment:
      # Given, and not generated, so that Prometheus can have it too.
      WATCHER_TOKEN: ${WATCHER_TOKEN:?set it to a long secret, such as openssl rand -hex 32 gives}
      # Prometheus asks for it by the name "web".
      WATCHER_HOSTS: web localhost 127.0.0.1 ${WATCHER_HOSTS:-}
    ports:
      - ${WATCHER_BIND:-127.0.0.1}:${WATCHER_PORT:-8080}:8080

  proof-worker:
    <<: *watcher
    command: [proof-worker, --loop]
    # The image's check is for the web app.
    healthcheck:
      disable: true
    depends_on:
      web:
        condition: service_healthy

  prometheus:
    <<: *service
    profiles: [production]
    image: prom/prometheus:v3.5.0
    secrets: [watcher_token]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    <<: *service
    profiles: [production]
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
    secrets: [grafana_password]
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]

secrets:
  watcher_token:
    environment: WATCHER_TOKEN
  grafana_password:
    environment: GRAFANA_PASSWORD

volumes:
  store:
  prometheus:
  grafana:
