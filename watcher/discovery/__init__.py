"""Which addresses a run fetches, and in what order."""
