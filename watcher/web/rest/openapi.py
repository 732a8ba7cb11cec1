"""The OpenAPI document. Its schemas come from the records themselves, so they cannot drift."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from watcher.config.schema import Settings
from watcher.records import Change, PageRow, RunRecord, Summary, Watch
from watcher.search.results import SearchResult
from watcher.version import VERSION
from watcher.web.permissions import OPERATORS_SETTINGS
from watcher.web.server_paths import PATH_SETTINGS

_RECORDS = (Settings, Watch, Summary, Change, PageRow, RunRecord, SearchResult)


@cache
def openapi_document() -> dict[str, Any]:
    text = (files("watcher.web.rest") / "openapi.yaml").read_bytes()
    document: dict[str, Any] = msgspec.yaml.decode(text)
    document["info"]["version"] = VERSION
    document["components"]["schemas"] |= _schemas()
    return document


def _schemas() -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components(
        _RECORDS, ref_template="#/components/schemas/{name}"
    )
    for name in OPERATORS_SETTINGS:
        del schemas["Settings"]["properties"][name]
    watch = schemas["Watch"]
    watch["properties"] = {
        **{name: each for name, each in watch["properties"].items() if name not in PATH_SETTINGS},
        "feed_url": {"type": "string", "description": "With the feed's secret."},
    }
    watch["required"] = list(watch["properties"])
    return schemas
