"""Reads and compares small pages, as the tests of the pure core need."""

from watcher import Comparison
from watcher.config.schema import Settings
from watcher.diff.blocks import compare_documents
from watcher.diff.describe import describe
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.records import Source

URL = "https://example.edu/dept/fees"
ARTICLE = (
    "<h1>Fees</h1><p>Tuition is payable at the start of each term, by transfer or at the office."
    " Students who need longer to pay should write to the bursar before the term begins.</p>"
)


def rules(**settings):
    return Rules.from_settings(Settings(**settings))


def source(body, content_type="text/html; charset=utf-8"):
    if isinstance(body, Source):
        return body
    return Source(body.encode() if isinstance(body, str) else body, URL, content_type)


def read(body, **settings):
    return read_document(source(body), rules(**settings))


def compare(before, after, **settings):
    """Unlike `watcher.compare`, it takes any page for content, even one that looks like a wall."""
    old, new = read(before, **settings), read(after, **settings)
    found = compare_documents(old, new, rules(**settings))
    said = describe(found.edits)
    return Comparison(changed=bool(found.edits), suppressed=list(found.held), **vars(said))


def vary(template, before, after, **settings):
    """Compares a page with `{}` filled in two ways."""
    return compare(template.replace("{}", before), template.replace("{}", after), **settings)


def held_by(comparison):
    """The rules that kept a comparison quiet."""
    assert not comparison.changed, (comparison.sections, comparison.fields)
    return {held.rule for held in comparison.suppressed}


def told(comparison):
    return [(section["before"], section["after"]) for section in comparison.sections]


def links(*labels):
    items = (f'<li><a href="/{label.replace(" ", "-")}">{label}</a></li>' for label in labels)
    return f"<ul>{''.join(items)}</ul>"
