"""Reading, comparing and replaying stored versions."""
