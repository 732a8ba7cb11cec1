"""The browser steps of changedetection.io."""

import json

from watcher.config.checks import PLACEHOLDER
from watcher.content.html.selecting import is_valid_selector
from watcher.importing.fields import Fields, as_text
from watcher.importing.job import TEMPLATE, ImportedJob

_WHAT = "browser_steps"


def import_steps(job: ImportedJob, watch: Fields) -> None:
    """Stop at the first step that has no equivalent, because later steps may depend on it."""
    steps: list[dict[str, object]] = []
    for number, table in enumerate(watch.items(_WHAT), 1):
        given = Fields(table, "a browser step")
        operation, selector = given.text("operation"), given.text("selector")
        value = as_text(given.get("optional_value"), "optional_value")
        # Here each step waits for the page anyway.
        if operation in ("", "Choose one", "Wait for seconds"):
            continue
        if operation == "Goto site" and not steps:
            continue
        step = _equivalent(operation, selector, value)
        if job.method != "GET":
            job.skip(_WHAT, "steps need a page that is fetched with GET")
        elif TEMPLATE.search(selector + value) or PLACEHOLDER.search(selector + value):
            job.skip(f"{_WHAT} from step {number} on", "watcher fills in no templates")
        elif step is None:
            job.skip(f"{_WHAT} from step {number} on", "watcher has no such step")
        elif not is_valid_selector(str(next(iter(step.values())))):
            job.skip(f"{_WHAT} from step {number} on", "a step takes only a CSS selector")
        else:
            steps.append(step)
            continue
        break
    job.set("steps", steps, _WHAT)


def _equivalent(operation: str, selector: str, value: str) -> dict[str, object] | None:
    with_text = f":contains({json.dumps(value.strip(), ensure_ascii=False)})"
    equivalents: dict[str, dict[str, object]] = {
        "Click element": {"click": selector},
        "Click element if exists": {"click": selector, "repeat": 1},
        "Click element containing text": {"click": with_text},
        "Click element containing text if exists": {"click": with_text, "repeat": 1},
        "Check checkbox": {"click": f"{selector}:not(:checked)", "repeat": 1},
        "Uncheck checkbox": {"click": f"{selector}:checked", "repeat": 1},
        "Enter text in field": {"fill": selector, "value": value},
        "Select by label": {"select": selector, "value": value},
        "Press Enter": {"press": "Enter"},
        "Press Page Down": {"press": "PageDown"},
        "Press Page Up": {"press": "PageUp"},
        "Scroll down": {"scroll": "bottom"},
        "Wait for text": {"wait_for": f"body{with_text}"},
        "Wait for text in element": {"wait_for": selector + with_text},
    }
    return equivalents.get(operation)
