"""The REST API's OpenAPI document: openapi.yaml, with schemas made from the records."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from watcher.api.digests import Digest, DigestResult
from watcher.api.importing import ImportedWatch
from watcher.api.permissions import OPERATORS_SETTINGS
from watcher.api.review import Reviewed
from watcher.api.server_paths import PATH_SETTINGS
from watcher.api.versions import PageVersion
from watcher.config.schema import Settings
from watcher.content.picking.choices import Choice
from watcher.records import Change, PageRow, RunRecord, Summary, Watch
from watcher.records.steps import FailedStep
from watcher.records.values import ValueRow
from watcher.search.results import SearchResult
from watcher.version import VERSION
from watcher.web.rest_json import Review

_RECORDS = (
    *(Settings, ImportedWatch, Choice, Watch, Summary, Change, PageRow, PageVersion),
    *(ValueRow, RunRecord, SearchResult, Review, Reviewed, Digest, DigestResult, FailedStep),
)


@cache
def openapi_document() -> dict[str, Any]:
    text = (files("watcher.web") / "openapi.yaml").read_bytes()
    document: dict[str, Any] = msgspec.yaml.decode(text)
    document["info"]["version"] = VERSION
    document["components"]["schemas"] |= _schemas()
    return document


def _schemas() -> dict[str, Any]:
    """They are generated from the records, so they are always up to date."""
    _, schemas = msgspec.json.schema_components(
        _RECORDS, ref_template="#/components/schemas/{name}"
    )
    for name in OPERATORS_SETTINGS:
        del schemas["Settings"]["properties"][name]
    schemas["Target"]["properties"]["text"] = {"type": "string", "writeOnly": True}
    watch = schemas["Watch"]
    watch["properties"] = {
        **{name: each for name, each in watch["properties"].items() if name not in PATH_SETTINGS},
        "feed_url": {"type": "string", "description": "With the feed's secret."},
    }
    watch["required"] = list(watch["properties"])
    return schemas
