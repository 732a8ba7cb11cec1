"""From what a person gave to checked `Settings`, and back."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from typing import Any, cast
from urllib.parse import unquote

import msgspec
from msgspec.inspect import StructType, type_info
from msgspec.structs import astuple, fields

from watcher.config.checks import MAX_ID_LENGTH
from watcher.config.coerce import coerce_table
from watcher.config.credentials import shown_url
from watcher.config.schema import Settings
from watcher.errors import UsageError
from watcher.urls import page_key, resolve


def parse_settings(raw: Mapping[str, object], base: Settings | None = None) -> Settings:
    """`raw` laid over `base`, key by key. None resets a key to its default."""
    if not isinstance(raw, Mapping):
        raise UsageError('Settings must be a table of names and values, like {"max_pages": 200}.')
    values = settings_to_dict(base) if base else {}
    values |= coerce_table(raw, _schema(), "")
    try:
        return msgspec.convert({k: v for k, v in values.items() if v is not None}, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"A setting is not valid: {error}.") from None


def setting_names(raw: Mapping[str, object]) -> list[str]:
    """The settings that `raw` gives, however it spells them."""
    return sorted(coerce_table(raw, _schema(), ""))


@cache
def _schema() -> StructType:
    return cast(StructType, type_info(Settings))


def settings_to_dict(settings: Settings, *, defaults: bool = False) -> dict[str, Any]:
    """Plain JSON values that `parse_settings` reads back; with `defaults`, those too."""
    return cast(dict[str, Any], _plain(settings, defaults))


def _plain(value: object, defaults: bool) -> Any:
    """`msgspec.to_builtins` omits a default by identity, so it would keep `timeout = 30.0`."""
    if isinstance(value, msgspec.Struct):
        return {
            field.name: _plain(item, defaults)
            for field, item in zip(fields(value), astuple(value), strict=True)
            if defaults or item not in (field.default, {})
        }
    if isinstance(value, list | tuple):
        return [_plain(item, defaults) for item in value]
    return msgspec.to_builtins(value)


def derive_id(text: str) -> str:
    """A readable, valid id for a URL or a file's stem.

    >>> derive_id("https://www.example.edu/dept/")
    'example-edu-dept'
    """
    name = shown_url(text.strip(), mark="")
    url = resolve("", name)
    if url:
        name = unquote(page_key(url))
    letters = unicodedata.normalize("NFKD", name.casefold())
    letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    slug = "-".join(re.findall(r"[a-z0-9_]+", letters))
    if slug and len(slug) <= MAX_ID_LENGTH and not re.search(r"[^\W\x00-\x7f]", letters):
        return slug
    # Part of the name was lost, so a digest keeps two such names apart.
    digest = sha256(name.encode(errors="backslashreplace")).hexdigest()[:6]
    return f"{slug[: MAX_ID_LENGTH - len(digest) - 1].rstrip('-') or 'watch'}-{digest}"
