"""Sending one message to one receiver."""
