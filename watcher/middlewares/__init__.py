"""How requests are made."""
