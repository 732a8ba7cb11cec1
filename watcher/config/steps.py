"""What makes a list of steps valid, and how a step is named."""

import re

from watcher.config.checks import PLACEHOLDER
from watcher.config.schema import Settings, Step
from watcher.errors import UsageError

ACTIONS = ("fill", "select", "click", "press", "scroll", "wait_for")
MAX_STEPS = 50

_KEYS = (
    *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Home", "End", "PageUp"),
    *("PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
)
_KEY = re.compile(rf"((Shift|Control|Alt|Meta)\+)*({'|'.join(_KEYS)}|[A-Za-z0-9])")


def action_of(step: Step) -> str:
    return next(action for action in ACTIONS if getattr(step, action))


def selector_of(step: Step) -> str | None:
    """None for a step that acts on the whole page."""
    # `scroll = true` is read as text.
    if step.scroll in ("bottom", "true") or (step.press and step.value is None):
        return None
    return str(getattr(step, action_of(step)))


def step_name(number: int, step: Step) -> str:
    """
    >>> step_name(2, Step(fill="#postcode", value="LS1"))
    "step 2 (fill '#postcode')"
    """
    action = action_of(step)
    return f"step {number} ({action} {getattr(step, action)!r})"


def check_steps(settings: Settings) -> None:
    """Raises UsageError. No message quotes a value, which may be a secret."""
    owners = {f"targets[{n}].steps": each for n, each in enumerate(settings.targets, 1)}
    for where, owner in ({"steps": settings} | owners).items():
        if owner.steps and settings.render == "never":
            raise UsageError("Steps need the browser; take them out, or set render to auto.")
        if owner.steps and getattr(owner, "method", "GET") != "GET":
            raise UsageError(f"{where} need a page that is fetched with GET; take the method out.")
        if len(owner.steps) > MAX_STEPS:
            raise UsageError(f"{where} has more than {MAX_STEPS} steps; use fewer, or repeat.")
        for number, step in enumerate(owner.steps, 1):
            if fault := _fault(step):
                raise UsageError(f"{where}[{number}] {fault}.")


def _fault(step: Step) -> str | None:
    if sum(bool(getattr(step, action)) for action in ACTIONS) != 1:
        return f"must have exactly one of {', '.join(ACTIONS)}; give each action its own step"
    action = action_of(step)
    if action in ("fill", "select") and step.value is None:
        return f"has no value; give the value to {action}"
    if action in ("click", "scroll", "wait_for") and step.value is not None:
        return f"has a value, which {action} does not take; take it out"
    if action in ("fill", "select", "wait_for") and step.repeat:
        return "cannot be repeated; only click, press and scroll can"
    if step.press and not _KEY.fullmatch(step.press if step.value is None else step.value):
        return f"names no key; press a letter, a digit or one of {', '.join(_KEYS)}"
    if PLACEHOLDER.search(getattr(step, action) + ("" if step.fill else step.value or "")):
        return "has a ${NAME} outside the value of fill; write it out"
    return None
