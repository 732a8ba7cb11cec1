"""The Scrapy signals that a run sends. `change_recorded` is for users' extensions."""

change_recorded = object()
"""With `change` and `spider`, once for each change that the run has committed."""

run_began = object()
"""With `run`."""
page_fetched = object()
"""With `data`, as in a `page` event."""
run_finished = object()
"""With `summary`."""
