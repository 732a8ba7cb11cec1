"""A webhook that remembers what it was told."""

import json

from tests.support.commands import path_of
from tests.support.site import Site


class Hook(Site):
    def __init__(self):
        super().__init__()
        self.fallback = 200

    def changes(self, path="/"):
        return [each for hit in self.asked_for(path) for each in json.loads(hit.body)["changes"]]

    def told(self, path="/"):
        """Each change as (kind, path)."""
        return [(each["kind"], path_of(each["url"])) for each in self.changes(path)]
