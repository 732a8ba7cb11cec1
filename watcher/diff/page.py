"""Compares two captures of one page, with no network and no store."""

from __future__ import annotations

from dataclasses import dataclass

from watcher.diff.blocks import compare_documents
from watcher.diff.describe import describe
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.records import Category, FieldChange, HeldBack, Record, SectionChange, Source


@dataclass(frozen=True)
class Comparison(Record):
    changed: bool
    category: Category | None
    sections: list[SectionChange]
    fields: dict[str, FieldChange]
    suppressed: list[HeldBack]


def compare_sources(before: Source, after: Source, rules: Rules) -> Comparison:
    difference = compare_documents(read_document(before, rules), read_document(after, rules), rules)
    told = describe(difference.edits)
    return Comparison(
        bool(difference.edits), told.category, told.sections, told.fields, list(difference.held)
    )
