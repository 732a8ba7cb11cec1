"""What happens when the spider closes."""
