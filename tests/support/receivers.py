"""What the tests of messages share."""

import json

from tests.support.commands import path_of
from tests.support.site import page


def set_fee(site, fee):
    site["/"] = page("Fees", f"<p>The fee is {fee} euros a term.</p>")


def posted(hook, path):
    return [json.loads(hit.body) for hit in hook.asked_for(path)]


def told(hook, path):
    """For each POST, its changes as (kind, path)."""
    posts = (each["changes"] for each in posted(hook, path))
    return [[(each["kind"], path_of(each["url"])) for each in changes] for changes in posts]
