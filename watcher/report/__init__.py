"""Feeds, digests and the other forms in which changes are told."""
