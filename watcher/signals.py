"""The Scrapy signals that a run sends."""

run_began = object()
"""With `run`."""

page_fetched = object()
"""With `run`, `fetch` and `look`."""

run_finished = object()
"""With `summary`."""
