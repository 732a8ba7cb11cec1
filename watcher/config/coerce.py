"""Values as people type them, turned into what the schema's types ask for.

msgspec describes the types and builds the result. Its own lax mode refuses much that the manual
allows: "no", "010", maxPages, and a lone value for a list.

Text and tables may hold secrets, so a message about one names its kind and never its value.
"""

import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from msgspec import inspect as types

from watcher.config.checks import checked
from watcher.errors import UsageError

ALIASES = {
    "start_url": "url",
    "state_store_name": "id",
    "schedule_seconds": "schedule",
    "watchers": "targets",
}

_TRUTHS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "n", "0"), False
)
_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d+)?", re.I | re.A)
_LARGEST = 2**53
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SELECTOR_TYPES = ("css", "xpath", "regex", "jsonpath", "selector")
_IN_TARGETS = 'a value to watch goes in targets, like [{"url": "…", "selector": ".price"}].'
_SHAPES: dict[type, type | tuple[type, ...]] = {
    types.StrType: str,
    types.StructType: Mapping,
    types.VarTupleType: (list, tuple),
}
# Spaces and emptiness mean something in these.
_VERBATIM = frozenset(("join_with", "body"))


def bare_key(key: object) -> str:
    """What every spelling of a key has in common: maxPages and MAX-PAGES give `maxpages`."""
    return re.sub(r"[\s_-]", "", str(key)).lower()


def coerce_table(raw: Mapping[Any, object], kind: types.StructType, where: str) -> dict[str, Any]:
    """The values by their fields' names. None stands for a field's default."""
    fields = {field.encode_name: field for field in kind.fields}
    names = {alias: name for alias, name in ALIASES.items() if name in fields}
    names |= {name: name for name in fields}
    spellings = {bare_key(spelling): name for spelling, name in names.items()}
    values: dict[str, Any] = {}
    keys: dict[str, object] = {}
    for key, given in raw.items():
        name = spellings.get(bare_key(key))
        if name is None:
            raise _unknown(key, spellings, where)
        label = f"{where}.{name}" if where else name
        value = _verbatim(name, given) if name in _VERBATIM else None
        if value is None:
            value = _coerce(given, fields[name].type, label)
        if value is not None:
            # A receiver's url is not a page's, and may be a secret.
            value = value if name == "url" and "notify" in where else checked(name, value)
        if values.setdefault(name, value) != value:
            raise UsageError(
                f"{keys[name]!r} and {key!r} are one setting but have different values; keep one."
            )
        keys[name] = key
    return values


def _verbatim(name: str, value: object) -> str | None:
    if name == "body" and isinstance(value, Mapping | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value if isinstance(value, str) and not _NOT_TEXT.search(value) else None


def _unknown(key: object, spellings: dict[str, str], where: str) -> UsageError:
    bare = bare_key(key)
    nearest = get_close_matches(bare, spellings, n=1, cutoff=0.75)
    nearest = nearest or [known for known in spellings if len(bare) > 3 and bare in known]
    nearest = nearest or get_close_matches(bare, spellings, n=1)
    mend = f"did you mean {spellings[nearest[0]]!r}?" if nearest else "take it out."
    if bare in _SELECTOR_TYPES:
        mend = "give a target's `selector` instead." if "selector" in spellings else _IN_TARGETS
    return UsageError(f"There is no setting {key!r}{f' in {where}' if where else ''}; {mend}")


def _coerce(value: object, kind: types.Type, name: str) -> Any:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(kind, types.UnionType):
        return _coerce(value, _option(value, kind), name)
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
    if word not in _TRUTHS:
        raise UsageError(f"{name} must be true or false, not {_shown(value)}.")
    return _TRUTHS[word]


def _option(value: object, union: types.UnionType) -> types.Type:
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
    for is_broken, rule in (
        (kind.ge is not None and number < kind.ge, f"at least {kind.ge}"),
        (kind.gt is not None and number <= kind.gt, f"more than {kind.gt}"),
        (number > highest, f"at most {highest}"),
    ):
        if is_broken:
            raise UsageError(f"{name} must be {rule}, not {text}.")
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
    table = coerce_table(_table(value, name), kind, name)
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


def _table(value: object, name: str) -> Mapping[Any, object]:
    example = '{"name": "value"}'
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
