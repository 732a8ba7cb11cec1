"""Hiding the secrets in settings that are shown, and restoring them when an edit comes back."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import (
    HIDDEN,
    shown_url,
)
from watcher.config.parse import bare_key, settings_to_dict
from watcher.config.schema import Settings
from watcher.config.secrets import HARMLESS_HEADERS, shown_receiver
from watcher.errors import UsageError

_ONLY_A_PLACEHOLDER = re.compile(rf"((Bearer|Basic|Token) )?{PLACEHOLDER.pattern}", re.I)


def hide_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as they may be shown. A `${NAME}` is no secret, so it stays."""
    hiders: dict[str, Callable[[Any], Any]] = {
        "url": shown_url,
        "headers": _hidden_headers,
        "proxy": lambda proxy: re.sub(r"(?<=//).*(?=@)", HIDDEN, proxy),
        "login": hide_secrets,
        "fields": lambda fields: {name: _hidden(value) for name, value in fields.items()},
        "body": _hidden,
        "steps": lambda steps: list(map(_hidden_step, steps)),
        "targets": lambda targets: list(map(hide_secrets, targets)),
        "heartbeat_url": shown_receiver,
        "notify": lambda entries: list(map(_hidden_receiver, entries)),
    }
    return {
        k: hiders[k](value) if value and k in hiders else value for k, value in settings.items()
    }


def _hidden_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {k: v if k.lower() in HARMLESS_HEADERS else _hidden(v) for k, v in headers.items()}


def _hidden_step(step: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**step, "value": _hidden(step["value"])} if step.get("fill") and step["value"] else step


def _hidden_receiver(receiver: str | Mapping[str, Any]) -> str | dict[str, Any]:
    if isinstance(receiver, str):
        return shown_receiver(receiver)
    secret = {"secret": _hidden(receiver["secret"])} if receiver.get("secret") else {}
    return {**receiver, "url": shown_receiver(receiver["url"]), **secret}


def restore_secrets(given: Mapping[str, Any], stored: Settings) -> dict[str, Any]:
    """`given` with each value that `hide_secrets` hid put back as it is stored."""
    plain = settings_to_dict(stored)
    shown = hide_secrets(plain)
    spelt = {bare_key(name): name for name in plain} | {"watchers": "targets"}
    restored = dict(given)
    for key, value in given.items():
        if (name := spelt.get(bare_key(key))) in plain:
            restored[key] = _restored(value, shown[name], plain[name])
    if HIDDEN in repr(restored):
        raise UsageError(f"{HIDDEN} stands where no secret is stored; type the value itself.")
    return restored


def _restored(given: Any, shown: Any, stored: Any) -> Any:
    if given == shown:
        return stored
    if isinstance(given, Mapping) and isinstance(shown, Mapping):
        return {
            key: _restored(value, shown[key], stored[key]) if key in shown else value
            for key, value in given.items()
        }
    if isinstance(given, list) and isinstance(shown, list):
        return [
            _restored_item(item, n if len(given) == len(shown) else None, shown, stored)
            for n, item in enumerate(given)
        ]
    return given


def _restored_item(item: Any, place: int | None, shown: list[Any], stored: list[Any]) -> Any:
    """Match a list item to a stored one by `url` or `fill`, then by values and position."""

    def address(each: Any) -> Any:
        return each.get("url", each.get("fill")) if isinstance(each, Mapping) else each

    alike = [n for n, each in enumerate(shown) if address(each) == address(item)]
    if not alike:
        return item
    position = max(alike, key=lambda n: (shown[n] == item, n == place, _shared(shown[n], item)))
    if isinstance(item, Mapping) and isinstance(stored[position], str):
        return {**item, "url": stored[position]}
    return _restored(item, shown[position], stored[position])


def _shared(first: Any, second: Any) -> int:
    if not (isinstance(first, Mapping) and isinstance(second, Mapping)):
        return 0
    return sum(second.get(key) == value for key, value in first.items())


def _hidden(value: str) -> str:
    return value if _ONLY_A_PLACEHOLDER.fullmatch(value) else HIDDEN
