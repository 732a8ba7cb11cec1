"""Gives each job its id, and finds the watch that an earlier import made of it.

A watch is found by its id, which survives edits, or by what it watches, which survives a rename.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from watcher.config.checks import MAX_ID_LENGTH
from watcher.config.parse import derive_id
from watcher.config.schema import Settings
from watcher.importing.job import ImportedJob
from watcher.urls import page_key


@dataclass
class NamedJob:
    job: ImportedJob
    settings: Settings
    plain_ids: list[str]
    """In order of preference."""
    marked_id: str
    """The first plain id with a hash, for when other watches have the plain ones."""
    id: str = ""
    is_present: bool = False


def name_jobs(jobs: list[ImportedJob], existing: Mapping[str, Settings]) -> list[NamedJob]:
    """Name the jobs that have settings. A repeated job counts as already present."""
    named, repeats = _candidates(jobs)
    # The surest matches go first, so that a new job is not taken for an edited one of its name.
    _match(named, existing, lambda each: [each.marked_id], lambda watch, job: True)
    for fits in (_is_unedited, _is_on_same_page):
        _match(named, existing, lambda each: each.plain_ids, fits)
    by_subject = defaultdict(list)
    for watch_id, watch in existing.items():
        by_subject[_subject(watch)].append(watch_id)
    _match(named, existing, lambda each: by_subject[_subject(each.settings)], lambda *_: True)
    moved = _match(named, existing, lambda each: each.plain_ids, _may_be_moved)
    if len(moved) > sum(each.is_present for each in named) - len(moved):
        # This is another list of the same names, such as the same vendors' privacy pages.
        for each in moved:
            if each.job.is_row:
                each.id, each.is_present = "", False
    taken = set(existing)
    for each in named:
        if not each.id:
            each.id = next((i for i in each.plain_ids if i not in taken), each.marked_id)
            taken.add(each.id)
    for repeat, first in repeats:
        repeat.id, repeat.is_present = first.id, True
    return [*named, *(repeat for repeat, _ in repeats)]


def _match(
    named: list[NamedJob],
    existing: Mapping[str, Settings],
    ids_of: Callable[[NamedJob], list[str]],
    fits: Callable[[Settings, Settings], bool],
) -> list[NamedJob]:
    """Give jobs that have no watch yet one that fits and is free. Returns those that got one."""
    free = existing.keys() - {each.id for each in named}
    matched = []
    for each in named:
        for watch_id in ids_of(each):
            if not each.id and watch_id in free and fits(existing[watch_id], each.settings):
                each.id, each.is_present = watch_id, True
                free.remove(watch_id)
                matched.append(each)
    return matched


def _candidates(jobs: list[ImportedJob]) -> tuple[list[NamedJob], list[tuple[NamedJob, NamedJob]]]:
    firsts: dict[str, NamedJob] = {}
    repeats = []
    alike = Counter[str]()
    for job in jobs:
        if job.settings is None:
            continue
        plain = job.id or derive_id(_name(job) or job.url or "")
        identity = ascii((plain, job.url, job.location.partition("#")[2], _selectors(job.settings)))
        mark = sha256(f"{identity}{alike[identity]}".encode()).hexdigest()[:6]
        each = NamedJob(job, job.settings, [plain], f"{plain[: MAX_ID_LENGTH - 7]}-{mark}")
        leaf = PurePosixPath(unquote(urlsplit(job.url or "").path)).stem
        if job.is_row and _name(job) and leaf:
            each.plain_ids.append(derive_id(f"{job.name} {leaf}"))
        first = firsts.setdefault(ascii((plain, job.settings)), each)
        if first is each:
            alike[identity] += 1
        else:
            repeats.append((each, first))
    return list(firsts.values()), repeats


def _name(job: ImportedJob) -> str:
    """A name with no Latin letters gives an id that is only a hash, and the address says more."""
    return job.name if not job.is_row or re.search(r"[A-Za-z0-9_]", job.name) else ""


def pages_of(settings: Settings) -> set[str]:
    return {page_key(url) for url in (settings.url, *(t.url for t in settings.targets)) if url}


def _selectors(settings: Settings) -> list[tuple[str | None, str]]:
    return [(target.selector, target.method) for target in settings.targets]


def _subject(settings: Settings) -> str:
    targets = [(page_key(t.url), t.selector, t.method, t.body) for t in settings.targets]
    return ascii((settings.url and page_key(settings.url), targets))


def _is_unedited(watch: Settings, job: Settings) -> bool:
    return replace(watch, id=None) == job


def _is_on_same_page(watch: Settings, job: Settings) -> bool:
    return bool(pages_of(watch) & pages_of(job) and (watch.targets or not job.targets))


def _may_be_moved(watch: Settings, job: Settings) -> bool:
    return watch.url is None if job.targets else watch.max_pages == job.max_pages
