"""Whole pages with labelled edits: changes are shown, and noise is not. See labels.toml."""

import re
import tomllib
from pathlib import Path

import pytest

import watcher

HERE = Path(__file__).parent
LABELS = tomllib.loads((HERE / "labels.toml").read_text(encoding="utf-8"))
PAGES = LABELS["pages"]


def report(page: str, *edits: dict) -> str:
    """The text of the alert that these edits raise together, or "" if they raise none."""
    before = after = (HERE / "pages" / f"{page}.html").read_text(encoding="utf-8")
    for edit in edits:
        assert after.count(edit["find"]) == 1, f"{edit['find']!r} must occur once in {page}"
        after = after.replace(edit["find"], edit["replace"])
    found = watcher.compare(before, after, PAGES[page]["url"])
    parts = [*found.sections, *found.fields.values()]
    assert found.changed == bool(parts)
    return "\n".join(f"{part['before'] or ''} → {part['after'] or ''}" for part in parts)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def mistakes(page: str) -> dict[str, str]:
    """What went wrong with each edit of the page that watcher gets wrong."""
    quiet = PAGES[page]["quiet"]
    wrong = {
        f"{page}.quiet.{name}": told for name, edit in quiet.items() if (told := report(page, edit))
    }
    # A false alert counts once, and not again beside each change.
    false_alerts = words(" ".join(wrong.values()))
    for name, edit in PAGES[page]["change"].items():
        alone, together = report(page, edit), report(page, edit, *quiet.values())
        if not all(text in alone for text in edit["shows"]):
            wrong[f"{page}.change.{name}"] = f"missed in {alone!r}"
        elif not all(text in together for text in edit["shows"]):
            wrong[f"{page}.change.{name}+noise"] = f"missed in {together!r}"
        elif noise := words(together) - words(alone) - false_alerts:
            wrong[f"{page}.change.{name}+noise"] = f"also shows {sorted(noise)}"
    return wrong


@pytest.mark.parametrize("page", PAGES)
def test_only_the_known_mistakes_are_made(page):
    known = {name for name in LABELS["known_mistakes"] if name.startswith(f"{page}.")}
    wrong = mistakes(page)
    new = {name: what for name, what in wrong.items() if name not in known}
    assert not new, "new mistakes"
    assert not known - wrong.keys(), "mended: take these out of known_mistakes"


def test_every_page_and_known_mistake_is_checked():
    assert {path.stem for path in (HERE / "pages").glob("*.html")} == PAGES.keys()
    assert {name.partition(".")[0] for name in LABELS["known_mistakes"]} <= PAGES.keys()
