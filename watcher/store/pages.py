"""Pages: what each is compared against, and how the last run left it."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from operator import attrgetter, itemgetter
from sys import intern
from typing import Any
from urllib.parse import unquote

import msgspec

from watcher.content.terms import composed, fold_character
from watcher.errors import NotFoundError
from watcher.records import Category, Page, PageRow, PageState, PageStatus, Presence
from watcher.store import captures, secrets
from watcher.store.codec import from_row, to_json
from watcher.store.database import Store
from watcher.urls import possible_keys

# Every run saves every page it reads, and an upsert through sqlite-utils takes 18 times as long.
_COLUMNS = [column.name.replace("state", "memory") for column in fields(Page)]
_plain_values = attrgetter(*_COLUMNS[_COLUMNS.index("status_run") :])
_capture_ids = itemgetter(_COLUMNS.index("reference"), _COLUMNS.index("candidate"))
_ROWS_AT_ONCE = 1000
_SAVE = (
    f"INSERT INTO page_states (watch, sketch, {', '.join(_COLUMNS)})"
    f" VALUES (?, ?{', ?' * len(_COLUMNS)})"
    " ON CONFLICT (id) DO UPDATE SET sketch = coalesce(excluded.sketch, sketch), "
    + ", ".join(f"{column} = excluded.{column}" for column in _COLUMNS if column != "id")
)
_page_states = msgspec.json.Decoder(PageState)

_CHANGED_STATUSES = (PageStatus.ADDED, PageStatus.REMOVED, PageStatus.MOVED, PageStatus.CHANGED)


def load(store: Store, watch_id: str) -> list[Page]:
    return list(stream(store, watch_id))


def stream(store: Store, watch_id: str) -> Iterator[Page]:
    """Texts are interned: on a large site each is otherwise held several times."""
    cursor = store.execute(
        f"SELECT {', '.join(_COLUMNS)} FROM page_states WHERE watch = ? ORDER BY id", [watch_id]
    )
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        held = captures.by_id(store, (each for row in rows for each in _capture_ids(row) if each))
        for (
            key, url, target, page_id, presence, reference, candidate, status, category, memory,
            *plain,
        ) in rows:  # fmt: skip
            yield Page(
                intern(key),
                intern(url),
                target,
                page_id,
                Presence(presence),
                held.get(reference),
                held.get(candidate),
                status and PageStatus(status),
                category and Category(category),
                _page_states.decode(memory),
                *map(_interned, plain),
            )


def total(store: Store, watch_id: str) -> int:
    """How many `load` would return."""
    return int(store.value("SELECT count(*) FROM page_states WHERE watch = ?", [watch_id]))


def _interned(value: Any) -> Any:
    return intern(value) if isinstance(value, str) else value


def save(store: Store, watch_id: str, page: Page, sketch: bytes | None = None) -> Page:
    """Returns the page with its id. Without a `sketch`, the stored one stays."""
    cursor = store.execute(
        _SAVE,
        [
            *(watch_id, sketch, page.key, page.url, page.target, page.id, page.presence),
            page.reference.id if page.reference else None,
            page.candidate.id if page.candidate else None,
            *(page.status, page.category, to_json(page.state), *_plain_values(page)),
        ],
    )
    return page if page.id else replace(page, id=cursor.lastrowid)


def sketch_of(store: Store, watch_id: str, key: str) -> bytes:
    sql = "SELECT sketch FROM page_states WHERE watch = ? AND key = ? AND target = ''"
    return store.value(sql, [watch_id, key]) or b""


def mark_seen(store: Store, pages: Iterable[Page], at: str) -> None:
    store.execute_many(
        "UPDATE page_states SET seen_at = ? WHERE id = ?", ((at, page.id) for page in pages)
    )


def rows(store: Store, watch_id: str, changed_in_run: int | None = None) -> Iterator[PageRow]:
    """The listed pages in order of address; or just those that the given run found changed."""
    where = "watch = :watch"
    if changed_in_run is not None:
        where += f" AND run = :run AND status IN {tuple(map(str, _CHANGED_STATUSES))}"
    redactor, values = secrets.redactor(store, watch_id), {"watch": watch_id, "run": changed_in_run}
    found = store.table("pages").rows_where(where, values, order_by="key, id")
    yield from map(redactor.record, _page_rows(store, watch_id, found))


def _page_rows(store: Store, watch_id: str, found: Iterable[dict[str, Any]]) -> Iterator[PageRow]:
    """The page that others nearly repeat names the first of them, so that all are marked."""
    copies = store.execute(
        "SELECT near_duplicate_of, url FROM pages WHERE watch = ? AND near_duplicate_of NOT NULL"
        " ORDER BY length(key) DESC, key DESC",
        [watch_id],
    )
    first_copy = dict(copies.fetchall())
    for row in found:
        if not row["target"]:
            row["near_duplicate_of"] = row["near_duplicate_of"] or first_copy.get(row["url"])
        if row["status"] in (PageStatus.REMOVED, PageStatus.MOVED):
            row |= {f"previous_{name}": row[name] for name in ("title", "h1", "meta_description")}
        yield from_row(PageRow, row)


def some_rows(
    store: Store, watch_id: str, status: PageStatus | None, text: str, limit: int, offset: int
) -> list[PageRow]:
    """In order of address, those with the status whose address or title holds the text."""
    wanted, redactor = folded(text), secrets.redactor(store, watch_id)

    def holds_text(url: str, title: str | None) -> bool:
        url, title = redactor.address(url), redactor.text(title or "")
        return any(wanted in folded(each) for each in (url, title, unquote(url)))

    # SQLite's own lower() and LIKE know only ASCII.
    store.conn.create_function("holds_text", 2, holds_text)
    found = store.table("pages").rows_where(
        "watch = :watch AND (:status IS NULL OR status = :status)"
        " AND (:text = '' OR holds_text(url, title))",
        {"watch": watch_id, "status": status, "text": text},
        order_by="key",
        limit=int(limit),
        offset=int(offset),
    )
    return redactor.record(list(_page_rows(store, watch_id, found)))


def folded(text: str) -> str:
    """Without case and accents, as in search. Symbols stay, so that they can be looked for."""
    if text.isascii():
        return text.lower()
    return "".join(fold_character(each).strip() or each for each in composed(text))


def count_by_status(store: Store, watch_id: str) -> dict[PageStatus, int]:
    counts = dict(
        store.execute("SELECT status, count(*) FROM pages WHERE watch = ? GROUP BY 1", [watch_id])
    )
    return {status: counts[status] for status in PageStatus if status in counts}


def count(store: Store, watch_id: str) -> int:
    """How many pages the watch has a reference for."""
    where = "watch = ? AND presence = ? AND status NOT NULL"
    return store.table("page_states").count_where(where, [watch_id, Presence.LIVE])


def urls_by_id(store: Store, watch_id: str) -> dict[int, str]:
    return dict(store.execute("SELECT id, url FROM page_states WHERE watch = ?", [watch_id]))


def ids_at(store: Store, watch_id: str, url: str) -> list[int]:
    """The page at any spelling of the address, then the targets on it."""
    sql = "SELECT id FROM page_states WHERE watch = ? AND key = ? ORDER BY target != '', id"
    found = (store.column(sql, [watch_id, key]) for key in reversed(possible_keys(url)))
    ids = next(filter(None, found), None)
    if not ids:
        raise NotFoundError(
            f"The watch {watch_id!r} has no page {url}; `watcher pages {watch_id}` lists its pages."
        )
    return ids
