"""Starting a run, tracking its crawl, committing it and publishing it."""
