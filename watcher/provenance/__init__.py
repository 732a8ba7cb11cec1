"""Showing that the record was not altered: chains, trees, timestamps and outside archives."""
