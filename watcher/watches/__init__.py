"""Creating, finding and editing watches."""
