"""What differs, what is told and what is remembered."""
