"""Logging in. Only a watch that has a `login` imports this."""
