"""Turns values as people type them into checked `Settings`, and back.

msgspec describes the types and builds the result. Its own lax mode refuses much that the manual
allows: "no", "010", maxPages, and a lone value for a list.

Text and tables may hold secrets, so a message about one names its kind and never its value.
"""

import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from typing import Any, cast
from urllib.parse import unquote

import msgspec
from msgspec import inspect as types
from msgspec import structs

from watcher.config.checks import MAX_ID_LENGTH, checked
from watcher.config.conditions import LIMITS, STEPS, check_conditions, parse_amount
from watcher.config.credentials import shown_url
from watcher.config.schema import Condition, Settings
from watcher.config.steps import check_steps
from watcher.errors import UsageError
from watcher.urls import page_key, resolve

ALIASES = {
    "start_url": "url",
    "state_store_name": "id",
    "schedule_seconds": "schedule",
    "watchers": "targets",
}

TRUE_WORDS = ("true", "yes", "on", "y", "1")
FALSE_WORDS = ("false", "no", "off", "n", "0")

_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d+)?", re.I | re.A)
_LARGEST = 2**53
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SELECTOR_TYPES = ("css", "xpath", "regex", "jsonpath", "selector")
_IN_TARGETS = 'a value to watch goes in targets, like [{"url": "…", "selector": ".price"}].'
_ANY_TABLE = '{"name": "value"}'
_SHAPES: dict[type, type | tuple[type, ...]] = {
    types.StrType: str,
    types.StructType: Mapping,
    types.VarTupleType: (list, tuple),
}
# These are kept as typed, even if they are blank.
_VERBATIM = frozenset(("join_with", "body", "fields", "value"))


def parse_settings(raw: Mapping[str, object], base: Settings | None = None) -> Settings:
    """`base`, updated with the keys of `raw`. None resets a key to its default."""
    if not isinstance(raw, Mapping):
        raise UsageError('Settings must be a table of names and values, like {"max_pages": 200}.')
    values = settings_to_dict(base) if base else {}
    values |= coerce_table(raw, _schema(), "")
    try:
        settings = msgspec.convert({k: v for k, v in values.items() if v is not None}, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"A setting is not valid: {error}.") from None
    check_conditions(settings)
    check_steps(settings)
    return settings


def setting_names(raw: Mapping[str, object]) -> list[str]:
    """The settings that `raw` gives, however it spells them."""
    return sorted(coerce_table(raw, _schema(), ""))


@cache
def _schema() -> types.StructType:
    return cast(types.StructType, types.type_info(Settings))


def settings_to_dict(settings: Settings, *, defaults: bool = False) -> dict[str, Any]:
    """Plain JSON values that `parse_settings` reads back; with `defaults`, those too."""
    return cast(dict[str, Any], _plain(settings, defaults))


@cache
def _fields(kind: type[msgspec.Struct]) -> tuple[structs.FieldInfo, ...]:
    """msgspec resolves the annotations anew on each call."""
    return structs.fields(kind)


def _plain(value: object, defaults: bool) -> Any:
    """`msgspec.to_builtins` omits a default by identity, so it would keep `timeout = 30.0`."""
    if isinstance(value, msgspec.Struct):
        return {
            field.name: _plain(item, defaults)
            for field, item in zip(_fields(type(value)), structs.astuple(value), strict=True)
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


def bare_key(key: object) -> str:
    """What every spelling of a key has in common: maxPages and MAX-PAGES give `maxpages`."""
    return re.sub(r"[\s_-]", "", str(key)).lower()


@cache
def _spellings(fields: tuple[str, ...]) -> dict[str, str]:
    names = {alias: name for alias, name in ALIASES.items() if name in fields}
    names |= {name: name for name in fields}
    return {bare_key(spelling): name for spelling, name in names.items()}


def coerce_table(raw: Mapping[Any, object], kind: types.StructType, where: str) -> dict[str, Any]:
    """The values by their fields' names. None stands for a field's default."""
    fields = {field.encode_name: field for field in kind.fields}
    spellings = _spellings(tuple(fields))
    values: dict[str, Any] = {}
    keys: dict[str, object] = {}
    for key, given in raw.items():
        name = spellings.get(bare_key(key))
        if name is None:
            raise _unknown_setting(key, spellings, where)
        label = f"{where}.{name}" if where else name
        value: object = _verbatim(name, given) if name in _VERBATIM else None
        if name in LIMITS + STEPS and given is not None and str(given).strip():
            value = parse_amount(name, given, label)
        if value is None:
            value = _coerce(given, fields[name].type, label)
        # A receiver's url is not a page's, and may be a secret.
        is_receiver_url = name == "url" and "notify" in where
        if value is not None and not is_receiver_url:
            value = checked(name, value)
        if values.setdefault(name, value) != value:
            raise UsageError(
                f"{keys[name]!r} and {key!r} are one setting but have different values; keep one."
            )
        keys[name] = key
    return values


def _verbatim(name: str, value: object) -> object:
    if name == "fields":
        # A password may begin or end with a space.
        is_text = isinstance(value, Mapping) and all(_verbatim("", v) for v in value.values())
        return value if is_text else None
    if name == "body" and isinstance(value, Mapping | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value if isinstance(value, str) and not _NOT_TEXT.search(value) else None


def _unknown_setting(key: object, spellings: dict[str, str], where: str) -> UsageError:
    bare = bare_key(key)
    nearest = get_close_matches(bare, spellings, n=1, cutoff=0.75)
    nearest = nearest or [known for known in spellings if len(bare) > 3 and bare in known]
    nearest = nearest or get_close_matches(bare, spellings, n=1)
    advice = f"did you mean {spellings[nearest[0]]!r}?" if nearest else "take it out."
    if bare in _SELECTOR_TYPES:
        advice = "give a target's `selector` instead." if "selector" in spellings else _IN_TARGETS
    return UsageError(f"There is no setting {key!r}{f' in {where}' if where else ''}; {advice}")


def _coerce(value: object, kind: types.Type, name: str) -> Any:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(kind, types.UnionType):
        return _coerce(value, _union_member(value, kind), name)
    if isinstance(kind, types.VarTupleType):
        return _list(value, kind.item_type, name)
    if isinstance(kind, types.StructType):
        return _struct(value, kind, name)
    if isinstance(kind, types.DictType):
        return _dict(value, kind, name)
    return _scalar(value, kind, name)


def _scalar(value: object, kind: types.Type, name: str) -> Any:
    if isinstance(kind, types.StrType):
        return _text(value, name)
    if isinstance(kind, types.LiteralType):
        return _choice(value, kind.values, name)
    if isinstance(kind, types.EnumType):
        return _choice(value, [member.value for member in kind.cls], name)
    word = str(value).strip().lower()
    if word in ("none", "null"):
        return None
    if isinstance(kind, types.IntType | types.FloatType):
        return _number(value, kind, name)
    if word not in TRUE_WORDS + FALSE_WORDS:
        raise UsageError(f"{name} must be true or false, not {_shown(value)}.")
    return word in TRUE_WORDS


def _union_member(value: object, union: types.UnionType) -> types.Type:
    """The first member of a union, unless another has the value's own shape."""
    options = [option for option in union.types if not isinstance(option, types.NoneType)]
    for option in options:
        if isinstance(value, _SHAPES.get(type(option), ())):
            return option
    return options[0]


def _text(value: object, name: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str | int | float):
        raise UsageError(f"{name} must be text, not {_shown(value)}; put it in quotes.")
    if isinstance(value, float) and not math.isfinite(value):
        raise UsageError(f"{name} must be text, not {value}; put it in quotes.")
    if _NOT_TEXT.search(str(value)):
        raise UsageError(f"{name} holds a character that is not text; type it again.")
    text = str(value).strip()
    # A pattern may end in an escaped space.
    escapes = (len(text) - len(text.rstrip("\\"))) % 2
    return f"{text} " if escapes and f"{text} " in str(value) else text


def _choice(value: object, choices: Iterable[object], name: str) -> object:
    by_word = {bare_key(choice): choice for choice in choices}
    if bare_key(value) not in by_word:
        listed = ", ".join(map(str, by_word.values()))
        raise UsageError(f"{name} must be one of {listed}, not {_shown(value)}.")
    return by_word[bare_key(value)]


def _number(value: object, kind: types.IntType | types.FloatType, name: str) -> float:
    is_whole = isinstance(kind, types.IntType)
    text = str(value).strip()
    number = float(text) if _NUMBER.fullmatch(text) else math.nan
    # "1.000" is a thousand in half the world.
    is_fraction = not number.is_integer() or re.search(r"\.\d{3}$", text)
    if not math.isfinite(number) or (is_whole and is_fraction):
        wanted = "a whole number like 1000" if is_whole else "a number like 30 or 0.5"
        raise UsageError(f"{name} must be {wanted}, not {_shown(value)}.")
    highest = _LARGEST if kind.le is None else kind.le
    if kind.ge is not None and number < kind.ge:
        raise UsageError(f"{name} must be at least {kind.ge}, not {text}.")
    if kind.gt is not None and number <= kind.gt:
        raise UsageError(f"{name} must be more than {kind.gt}, not {text}.")
    if number > highest:
        raise UsageError(f"{name} must be at most {highest}, not {text}.")
    return int(number) if is_whole else number


def _list(value: object, item_kind: types.Type, name: str) -> list[Any]:
    if isinstance(value, str):
        # "[0-9]" is a pattern and "[hidden]" a selector, so only a list of text or tables counts.
        if re.fullmatch(r'\[\s*(".*"|\{\s*".*\})?\s*\]', value.strip(), re.S):
            value = _json(value, name, '["a", "b"]')
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    items = value if isinstance(value, list | tuple) else [value]
    if any(item is None for item in items):
        raise UsageError(f"{name} has an item with no value; fill it in or take it out.")
    coerced = (_coerce(item, item_kind, f"{name}[{n}]") for n, item in enumerate(items, 1))
    return [item for item in coerced if item is not None]


def _struct(value: object, kind: types.StructType, name: str) -> dict[str, Any]:
    example = '{"below": 200}' if kind.cls is Condition else _ANY_TABLE
    table = coerce_table(_table(value, name, example), kind, name)
    for field in kind.fields:
        if field.required and table.get(field.encode_name) is None:
            raise UsageError(f"{name} has no {field.encode_name}; give it one.")
    return {key: item for key, item in table.items() if item is not None}


def _dict(value: object, kind: types.DictType, name: str) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for given_key, given in _table(value, name).items():
        key = _text(given_key, name)
        label = f"{name}.{re.split(r'[^A-Za-z0-9_-]', key)[0]}"
        is_blank = isinstance(given, str) and not given.strip()
        item = "" if is_blank else _coerce(given, kind.value_type, label)
        if item is None:
            raise UsageError(f"{label} has no value; give it one or take it out.")
        if table.setdefault(key, item) != item:
            raise UsageError(f"{label} is given twice with different values; keep one.")
    return table


def _table(value: object, name: str, example: str = _ANY_TABLE) -> Mapping[Any, object]:
    if isinstance(value, str):
        value = _json(value, name, example)
    if not isinstance(value, Mapping):
        raise UsageError(f"{name} must be a table of names and values, like {example}.")
    return value


def _json(text: str, name: str, example: str) -> object:
    def once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(dict(pairs)) < len(pairs):
            raise UsageError(f"{name} gives the same key twice; keep one.")
        return dict(pairs)

    try:
        return json.loads(text, object_pairs_hook=once_each)
    except (ValueError, RecursionError):
        raise UsageError(
            f"{name} is not valid JSON; write it like {example}, with backslashes doubled."
        ) from None


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return repr(value)
    return "a table" if isinstance(value, Mapping) else f"a {type(value).__name__}"
