"""Feeds, reports and the other formats in which changes are shown."""
