"""Reads the files of other monitors into settings. Nothing here fetches, runs or stores."""
