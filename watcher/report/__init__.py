"""Feeds, digests and the other formats in which changes are shown."""
