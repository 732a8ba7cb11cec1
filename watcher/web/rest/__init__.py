"""The JSON API, the feeds, /health and /metrics."""
