"""The named rules that say what is not news."""
