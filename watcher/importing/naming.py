"""Gives each job its id, and finds the watch that an earlier import made of it.

A watch keeps its id for good, so the id is what survives a person's edits.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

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
    plain_id: str
    marked_id: str
    """The plain id with a hash, for when another watch has the plain id."""
    id: str = ""
    is_present: bool = False


def name_jobs(jobs: list[ImportedJob], existing: Mapping[str, Settings]) -> list[NamedJob]:
    """The jobs that have settings. One that is given twice is present the second time."""
    named, repeats = _candidates(jobs)
    taken: set[str] = set()
    # Exact matches go first, so that a new job is not taken for an edited job of the same name.
    for fits in (_is_unedited, _is_on_same_page, _may_be_moved):
        for each in named:
            watch = existing.get(each.plain_id)
            if each.id:
                continue
            if each.marked_id in existing:
                each.id, each.is_present = each.marked_id, True
            elif watch and each.plain_id not in taken and fits(watch, each.settings):
                each.id, each.is_present = each.plain_id, True
            taken.add(each.id)
    taken.update(existing)
    for each in named:
        if not each.id:
            each.id = each.marked_id if each.plain_id in taken else each.plain_id
            taken.add(each.id)
    for repeat, first in repeats:
        repeat.id, repeat.is_present = first.id, True
    return [*named, *(repeat for repeat, _ in repeats)]


def _candidates(jobs: list[ImportedJob]) -> tuple[list[NamedJob], list[tuple[NamedJob, NamedJob]]]:
    firsts: dict[str, NamedJob] = {}
    repeats = []
    alike = Counter[str]()
    for job in jobs:
        if job.settings is None:
            continue
        plain = derive_id(job.name or job.url or "")
        identity = ascii((plain, job.url, job.location.partition("#")[2], _selectors(job.settings)))
        mark = sha256(f"{identity}{alike[identity]}".encode()).hexdigest()[:6]
        each = NamedJob(job, job.settings, plain, f"{plain[: MAX_ID_LENGTH - 7]}-{mark}")
        first = firsts.setdefault(ascii((plain, job.settings)), each)
        if first is each:
            alike[identity] += 1
        else:
            repeats.append((each, first))
    return list(firsts.values()), repeats


def pages_of(settings: Settings) -> set[str]:
    return {page_key(url) for url in (settings.url, *(t.url for t in settings.targets)) if url}


def _selectors(settings: Settings) -> list[tuple[str | None, str]]:
    return [(target.selector, target.method) for target in settings.targets]


def _is_unedited(watch: Settings, job: Settings) -> bool:
    return replace(watch, id=None) == job


def _is_on_same_page(watch: Settings, job: Settings) -> bool:
    return bool(pages_of(watch) & pages_of(job) and (watch.targets or not job.targets))


def _may_be_moved(watch: Settings, job: Settings) -> bool:
    """An import never makes a watch of a whole site."""
    return watch.url is None if job.targets else watch.max_pages == 1
