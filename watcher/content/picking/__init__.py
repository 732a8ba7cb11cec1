"""Finds a value that a person typed or clicked, and proposes a selector for it."""
