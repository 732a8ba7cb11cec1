"""Steps as a form has them, one a line."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from watcher.config.steps import ACTIONS
from watcher.errors import UsageError
from watcher.web.pages.requests import lines

# A selector has an equals sign only within brackets or quotes.
_LINE = re.compile(
    r"(?P<action>[Ww]ait[ _]for|\w+)\s+"
    r"""(?P<subject>(?>\\.|"[^"]*"|'[^']*'|\[[^\]]*\]|[^=])+?)"""
    r"(?:\s*=\s*(?P<value>.*?))?(?:, up to (?P<repeat>\d+) times?)?"
)


def steps_text(steps: Iterable[Mapping[str, Any]]) -> str:
    return "\n".join(map(_line, steps))


def _line(step: Mapping[str, Any]) -> str:
    action = next(name for name in ACTIONS if step.get(name))
    line = f"{action.replace('_', ' ')} {step[action]}"
    if step.get("value") is not None:
        line += f" = {step['value']}"
    if repeat := step.get("repeat"):
        line += f", up to {repeat} time{'s' * (repeat > 1)}"
    return line


def typed_steps(text: str) -> list[dict[str, Any]]:
    steps = []
    for number, line in enumerate(lines(text), 1):
        found = _LINE.fullmatch(line.strip())
        action = found["action"].lower().replace(" ", "_") if found else ""
        if not found or action not in ACTIONS:
            # The line may hold a secret, so it is not quoted.
            raise UsageError(f"Step {number} is not understood; write it like click #search.")
        given = {action: found["subject"], "value": found["value"], "repeat": found["repeat"]}
        steps.append({name: value for name, value in given.items() if value is not None})
    return steps
