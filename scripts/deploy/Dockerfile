# From the top of the clone: docker build -f scripts/deploy/Dockerfile -t site-watcher .
FROM python:3.13-slim AS build
ARG WITH_BROWSER=false
WORKDIR /source
COPY pyproject.toml README.md ./
COPY watcher watcher
RUN case "$WITH_BROWSER" in \
      true) extras=web,provenance,browser ;; \
      false) extras=web,provenance ;; \
      *) echo "WITH_BROWSER must be true or false." >&2; exit 2 ;; \
    esac \
    && python -m venv /opt/watcher \
    && /opt/watcher/bin/pip install --no-cache-dir ".[$extras]"

FROM python:3.13-slim
ARG WITH_BROWSER=false
RUN if [ "$WITH_BROWSER" = true ]; then \
      apt-get update \
      && apt-get install --yes --no-install-recommends chromium fonts-liberation \
      && rm -rf /var/lib/apt/lists/*; \
    fi
RUN useradd --uid 10001 --user-group --create-home watcher \
    && install -d -o watcher -g watcher /data
COPY --from=build /opt/watcher /opt/watcher
ENV PATH=/opt/watcher/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    WATCHER_DB=/data/watcher.db
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8080, timeout=8); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["watcher"]
CMD ["web", "--host", "0.0.0.0", "--port", "8080"]
