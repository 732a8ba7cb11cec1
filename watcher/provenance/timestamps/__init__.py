"""Anchoring sealed roots in Bitcoin, through OpenTimestamps."""
