"""Reads files that are not HTML: JSON, XML, PDF, and those that have no readable text."""
