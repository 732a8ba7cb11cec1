"""The web app: a thin shell over the same API as the command line."""
