"""What differs, what is told and what is remembered. `compare` and `advance` decide it all."""
