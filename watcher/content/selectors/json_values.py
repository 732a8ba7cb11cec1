"""Applies a JSONPath to a JSON reply, or to the JSON in an HTML page."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser

from watcher.content.documents.json_text import parse_json
from watcher.content.facts.json_ld import json_ld_values
from watcher.content.html.parsing import check_nesting
from watcher.content.selectors.json_path import PathMatch, path_matches
from watcher.errors import UnreadableError


def json_matches(text: str, path: str) -> Iterable[PathMatch]:
    """In a page, the matches of the first script that has any."""
    if not text.lstrip().startswith("<"):
        return path_matches(parse_json(text), path)
    has_json = False
    for roots in _roots(text):
        has_json = True
        if found := [match for root in roots for match in path_matches(root, path)]:
            return found
    if not has_json:
        raise UnreadableError("invalid JSON: the reply is a page with no JSON-LD or other JSON")
    return []


def _roots(html: str) -> Iterator[list[object]]:
    """What `$` may stand for, in the order in which it is tried."""
    check_nesting(html)
    everything: list[object] = []
    # Written and read again, for the exact numbers and the order of keys that other JSON has.
    for value in _parsed(json.dumps(each) for each in json_ld_values(html)):
        nodes = _nodes(value)
        everything += nodes
        yield [value]
        yield nodes
    if everything:
        yield [everything]
    # A browser shows a JSON reply in a <pre>, and an app's state is in a script.
    others = LexborHTMLParser(html).css('script:not([type*="ld+json" i]), body')
    texts = (node.text().strip() for node in others)
    yield from ([value] for value in _parsed(each for each in texts if each.startswith(("{", "["))))


def _parsed(texts: Iterable[str]) -> Iterator[object]:
    for text in texts:
        with suppress(UnreadableError):
            yield parse_json(text)


def _nodes(value: object) -> list[object]:
    """The things that a script describes, which it may wrap in a list or a `@graph`."""
    if isinstance(value, list):
        return [node for each in value for node in _nodes(each)]
    return _nodes(value["@graph"]) if isinstance(value, dict) and "@graph" in value else [value]
