"""JSON read without rounding any number, and written in one spelling."""

import json
from decimal import Decimal, InvalidOperation
from json.encoder import encode_basestring
from typing import NoReturn

from watcher.errors import TooLargeError, UnreadableError

MAX_DEPTH = 200

_LONGEST_INT = 600  # Python may refuse to convert more digits than this.
_MOST_PADDING = 30


def parse_json(text: str) -> object:
    """Numbers become `int` or `Decimal`, and an object's members are in the order of their keys."""
    try:
        value: object = json.loads(
            text.removeprefix("\ufeff"),
            parse_float=Decimal,
            parse_int=lambda digits: int(digits) if len(digits) < _LONGEST_INT else Decimal(digits),
            parse_constant=_refuse,
            object_pairs_hook=lambda pairs: dict(sorted(dict(pairs).items())),
        )
    except json.JSONDecodeError as error:
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        raise _invalid(f"{cause} at line {error.lineno}, column {error.colno}") from None
    except InvalidOperation:
        raise _invalid("a number's exponent is too large") from None
    except RecursionError:
        raise _too_deep() from None
    _check_depth(value)
    return value


def canonical_json(value: object, *, indent: int | None) -> str:
    """Equal for equal values: keys are sorted, and 1, 1.0 and 1e0 are all written `1`.

    >>> canonical_json(parse_json('{"b": 1.50, "a": [1e2]}'), indent=None)
    '{"a": [100], "b": 1.5}'
    """
    text = _written(value, "" if indent is None else "\n", " " * (indent or 0))
    # JSON can spell half of a surrogate pair, which no encoding can hold.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _written(value: object, margin: str, step: str) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    inner = margin + step
    if isinstance(value, dict):
        members = sorted(value.items())
        parts = [f"{encode_basestring(k)}: {_written(v, inner, step)}" for k, v in members]
        opening, closing = "{}"
    elif isinstance(value, list):
        parts = [_written(item, inner, step) for item in value]
        opening, closing = "[]"
    else:
        return _scalar(value)
    if not parts:
        return opening + closing
    separator = "," + (inner or " ")
    return f"{opening}{inner}{separator.join(parts)}{margin}{closing}"


def _scalar(value: object) -> str:
    if type(value) is int and value.bit_length() < 3 * _MOST_PADDING:
        return str(value)
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return json.dumps(value)
    number = Decimal(repr(value) if isinstance(value, float) else value)
    if not number:
        return "0"
    sign, digits, exponent = number.as_tuple()
    # Decimal.normalize would round.
    kept = bytes(digits).rstrip(b"\0")
    exponent = int(exponent) + len(digits) - len(kept)
    number = Decimal((sign, tuple(kept), exponent))
    is_plain = -_MOST_PADDING - len(kept) <= exponent <= _MOST_PADDING
    return format(number, "f" if is_plain else "e")


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [
            x.values() if type(x) is dict else x for x in level if isinstance(x, dict | list)
        ]
        if not holders:
            return
        level = [item for holder in holders for item in holder]
    raise _too_deep()


def _refuse(constant: str) -> NoReturn:
    raise _invalid(f"{constant} is not a number")


def _too_deep() -> TooLargeError:
    return TooLargeError(f"the JSON is nested more than {MAX_DEPTH} levels deep")


def _invalid(cause: str) -> UnreadableError:
    return UnreadableError(f"invalid JSON: {cause}")
