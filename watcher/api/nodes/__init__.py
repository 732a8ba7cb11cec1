"""Running watches on scrapyd: the dispatcher, and what a job leaves for it."""
