"""A watch's settings: their names, their files and their checks."""
