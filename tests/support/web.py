"""The token of the web servers that tests start."""

TOKEN = "a-long-token-for-the-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
