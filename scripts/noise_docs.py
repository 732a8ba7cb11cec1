"""Writes the tables of docs/noise-rules.md from the rules' entries."""

import re
from pathlib import Path

from watcher.noise.entries import Rule, RuleKind
from watcher.noise.rules import CATALOGUE

MANUAL = Path(__file__).parents[1] / "docs" / "noise-rules.md"
HEADER = "| Rule | Holds back |\n|---|---|\n"


def row(rule: Rule) -> str:
    description = rule.description if rule.default else f"{rule.description} Off by default."
    cells = (f"`{rule.name}`", description)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def with_tables(manual: str) -> str:
    """The manual has one table for each kind of rule, in the order of RuleKind."""
    *texts, end = re.split(rf"{re.escape(HEADER)}(?:\|.*\n)*", manual)
    tables = ("".join(row(r) for r in CATALOGUE.values() if r.kind is kind) for kind in RuleKind)
    return "".join(text + HEADER + rows for text, rows in zip(texts, tables, strict=True)) + end


if __name__ == "__main__":
    MANUAL.write_text(with_tables(MANUAL.read_text(encoding="utf-8")), encoding="utf-8")
