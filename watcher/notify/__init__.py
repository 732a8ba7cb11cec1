"""Notifications: which receiver gets which change, how it is written, and how it is sent."""
