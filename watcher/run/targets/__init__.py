"""Targets: single values, fetched by the same spider and kept as pages."""
