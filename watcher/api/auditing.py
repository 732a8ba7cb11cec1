"""What a run held back, how a page is parsed, and what other settings would have reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from watcher.api.editing import create_watch
from watcher.api.health import last_run
from watcher.api.logins import trial_login
from watcher.api.running import run_watch
from watcher.api.watches import page_address
from watcher.config.parse import parse_settings
from watcher.errors import NotFoundError, WatcherError
from watcher.history import replay
from watcher.history.documents import DocumentCache
from watcher.noise.masks import mask_block
from watcher.noise.rules import Rules
from watcher.records import Block, Record, value_text
from watcher.store import pages, runs, secrets, watches
from watcher.store.database import Store, StorePath
from watcher.verdicts.indexing import noindex_text
from watcher.watches.editing import checked


@dataclass(frozen=True)
class HeldBackDifference(Record):
    """One difference that a run held back, on one or more pages."""

    run: int
    rule: str
    heading: str
    before: str
    after: str
    url: str
    pages: list[str]


@dataclass(frozen=True)
class Explanation:
    run: int | None
    held: list[HeldBackDifference]
    last_run_that_held: int | None


def explain(
    watch_id: str, url: str | None = None, *, run: int | None = None, db: StorePath = None
) -> Explanation:
    """What a run, by default the last, held back."""
    with Store(db) as store:
        watches.get(store, watch_id)
        last = last_run(store, watch_id)
        if run is not None and not (last and 0 < run <= last.run):
            raise NotFoundError(f"The watch {watch_id!r} has had no run {run}.")
        run = run or (last.run if last else None)
        urls = pages.urls_by_id(store, watch_id)
        if url:
            wanted = pages.ids_at(store, watch_id, page_address(store, watch_id, url))
            urls = {page_id: urls[page_id] for page_id in wanted}
        found, number = [], run or 0
        for held, page_ids in runs.held_back(store, watch_id, number):
            if on := [urls[page_id] for page_id in page_ids if page_id in urls]:
                found.append(
                    HeldBackDifference(
                        number, held.rule, held.heading, held.before, held.after, on[0], on
                    )
                )
        found = secrets.redactor(store, watch_id).record(found)
        return Explanation(run, found, runs.last_that_held_back(store, watch_id))


@dataclass(frozen=True)
class MaskedSpan:
    rule: str
    text: str


@dataclass(frozen=True)
class PreviewBlock:
    kind: str
    level: int
    text: str
    links: tuple[str, ...]
    chrome: str | None
    masks: list[MaskedSpan]


@dataclass(frozen=True)
class Preview(Record):
    url: str
    fields: dict[str, str]
    blocks: list[PreviewBlock]
    facts: list[dict[str, str]]
    """The prices and stock in its data, each with `product`, `name` and `text`."""


def preview(url: str, settings: Mapping[str, Any], *, saved_in: StorePath = None) -> Preview:
    """Fetch one page with the real spider, into a store that is thrown away."""
    one_page = {"id": "preview", "max_depth": 0, "crawl_mode": "links", "feed_dir": None}
    with TemporaryDirectory() as folder:
        db = Path(folder) / "preview.db"
        create_watch(url, {**settings, **one_page}, db=db)
        with trial_login(parse_settings(settings), db, saved_in):
            summary = run_watch("preview", db=db)
        with Store(db) as store:
            captures = [page.reference for page in pages.load(store, "preview") if page.reference]
            if not captures:
                raise WatcherError(summary.error)
            documents = DocumentCache(store, "preview", watches.get(store, "preview").settings)
            document = documents.document(captures[0])
    fields = {block.slot: block.text for block in document.field_blocks()}
    fields["noindex"] = noindex_text(captures[0], document)
    blocks = _preview_blocks(document.blocks, documents.rules)
    facts = [{"product": f.product, "name": f.name, "text": value_text(f)} for f in document.facts]
    return Preview(documents.redactor.address(captures[0].url), fields, blocks, facts)


def _preview_blocks(blocks: tuple[Block, ...], rules: Rules) -> list[PreviewBlock]:
    seen, label, heading = [], "", ""
    for block in blocks:
        taken = () if block.chrome else mask_block(block, rules, label, heading).taken
        masks = [MaskedSpan(rule, text) for rule, text in taken]
        seen.append(
            PreviewBlock(
                block.kind, block.level, block.text, block.links, block.chrome or None, masks
            )
        )
        label = block.text
        if block.level and not block.chrome:
            heading = block.text
    return seen


def replay_watch(
    watch_id: str, edits: Sequence[Mapping[str, Any]], *, db: StorePath = None
) -> replay.Replay:
    """Replay the watch's history under its settings with `edits` applied."""
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        trial = watch.settings
        for edit in edits:
            trial = checked({**edit, "id": watch_id}, trial)
        return replay.replay(store, watch, trial)
