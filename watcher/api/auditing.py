"""What was held back, how a page is seen, and what other settings would have told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from watcher.api.health import last_run
from watcher.api.running import run_watch
from watcher.api.watches import create_watch
from watcher.config.credentials import HIDDEN
from watcher.errors import NotFoundError, UsageError, WatcherError
from watcher.history import replay
from watcher.history.documents import DocumentCache
from watcher.noise.masks import mask_block
from watcher.noise.rules import Rules
from watcher.records import Block, Record
from watcher.store import held_back, pages, secrets, watches
from watcher.store.database import Store, StorePath
from watcher.urls import page_key, resolve, start_address
from watcher.watches.checks import checked


@dataclass(frozen=True)
class Silence(Record):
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
    held: list[Silence]
    last_run_that_held: int | None


def page_address(store: Store, watch_id: str, typed: str) -> str:
    """The address of a page, which may be typed as it is shown, with its secrets hidden."""
    address = _typed_address(store, watch_id, typed)
    if HIDDEN not in unquote(address):
        return address
    redactor, key = secrets.redactor(store, watch_id), page_key(address)
    stored = pages.urls_by_id(store, watch_id).values()
    return next((url for url in stored if page_key(redactor.address(url)) == key), address)


def _typed_address(store: Store, watch_id: str, typed: str) -> str:
    """A bare path is on the watch's site, or else on a target's."""
    watch = watches.get(store, watch_id)
    if not typed.startswith("/"):
        return start_address(typed)
    site, targets = watch.memory.home or watch.settings.url, [t.url for t in watch.settings.targets]
    found = [url for base in ([site] if site else targets) if (url := resolve(base, typed))]
    watched = set(map(page_key, targets))
    exact = {page_key(url): url for url in found if page_key(url) in watched}
    if len(exact) > 1:
        raise UsageError(f"Targets on several sites have the path {typed}; give the whole address.")
    return next(iter([*exact.values(), *found]), None) or start_address(typed)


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
        found = []
        for row in held_back.of_runs(store, watch_id, run or 0, run or 0):
            if on := [urls[page_id] for page_id in row.page_ids if page_id in urls]:
                held = row.held
                found.append(
                    Silence(row.run, held.rule, held.heading, held.before, held.after, on[0], on)
                )
        found = secrets.redactor(store, watch_id).record(found)
        return Explanation(run, found, held_back.last_run(store, watch_id))


@dataclass(frozen=True)
class MaskedSpan:
    rule: str
    text: str


@dataclass(frozen=True)
class SeenBlock:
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
    blocks: list[SeenBlock]


def preview(url: str, settings: Mapping[str, Any]) -> Preview:
    """Fetch one page with the real spider, into a store that is thrown away."""
    one_page = {"id": "preview", "max_depth": 0, "crawl_mode": "links", "feed_dir": None}
    with TemporaryDirectory() as folder:
        db = Path(folder) / "preview.db"
        create_watch(url, {**settings, **one_page}, db=db)
        summary = run_watch("preview", db=db)
        with Store(db) as store:
            captures = [page.reference for page in pages.load(store, "preview") if page.reference]
            if not captures:
                raise WatcherError(summary.error)
            rules = Rules.from_settings(watches.get(store, "preview").settings)
            reader = DocumentCache(store, "preview", watches.get(store, "preview").settings)
            document = reader.document(captures[0])
    fields = {block.slot: block.text for block in document.field_blocks()}
    return Preview(reader.redactor.address(captures[0].url), fields, _seen(document.blocks, rules))


def _seen(blocks: tuple[Block, ...], rules: Rules) -> list[SeenBlock]:
    seen, label, heading = [], "", ""
    for block in blocks:
        taken = () if block.chrome else mask_block(block, rules, label, heading).taken
        masks = [MaskedSpan(rule, text) for rule, text in taken]
        seen.append(
            SeenBlock(block.kind, block.level, block.text, block.links, block.chrome or None, masks)
        )
        label = block.text
        if block.level and not block.chrome:
            heading = block.text
    return seen


def replay_watch(
    watch_id: str, edits: Sequence[Mapping[str, Any]], *, db: StorePath = None
) -> replay.Replay:
    """Try the watch's settings, with each of `edits` laid over them, on its history."""
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        trial = watch.settings
        for edit in edits:
            trial = checked({**edit, "id": watch_id}, trial)
        return replay.replay(store, watch, trial)
