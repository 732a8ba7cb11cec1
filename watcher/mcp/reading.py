"""The tools that only read. Their docstrings are what an agent is told."""

from dataclasses import dataclass
from pathlib import Path

from mcp.types import CallToolResult

from watcher.api import auditing, changes, values, versions, watches
from watcher.api.search import search
from watcher.api.server_paths import ServerPaths
from watcher.api.versions import PageName, PageVersion
from watcher.errors import UsageError
from watcher.mcp.replies import (
    MAX_LIST,
    Limit,
    Number,
    Offset,
    Row,
    fitting,
    paging,
    reply,
    row,
    text_reply,
)
from watcher.records import Change, Health, Watch
from watcher.report import wording
from watcher.report.entries import entries, parts_of
from watcher.report.headlines import headline
from watcher.report.text import changes_text

# How many changes are read for one reply. The parts of a redesign make one row.
_CHANGES_READ = 1000
_ROOM_FOR_PROBLEMS = 2000


@dataclass(frozen=True)
class Reading:
    db: Path

    def list_watches(
        self, tag: str | None = None, limit: Limit = 20, offset: Offset = 0
    ) -> CallToolResult:
        """List the watches with their health: new, ok, waiting, overdue, degraded or failing."""
        found = watches.list_watches(tags=[tag] if tag else (), db=self.db)
        paths = ServerPaths(self.db)
        rows = fitting([watch_row(each, paths) for each in found[offset : offset + limit]])
        return reply(paging(len(found), offset, len(rows)), {"watches": rows})

    def list_changes(
        self,
        watch: str | None = None,
        after: Number = 0,
        since: str | None = None,
        limit: Limit = 20,
    ) -> CallToolResult:
        """List what past runs found, oldest first, for one watch or all. This fetches nothing.

        Pass the reply's `next_after` as `after` to get only later changes, now if `more` is true
        or after the next run. `since` is a date or an age such as "7d". An empty list does not
        mean "no change" while `watches_with_problems` is above 0.
        """
        watch = watch and self._id(watch)
        found = changes.list_changes(
            watch, after=after, since=since, limit=_CHANGES_READ, db=self.db
        )
        shown = entries(found)
        rows = fitting([change_row(each) for each in shown[:limit]])
        is_cut = len(rows) < len(shown)
        last = rows[-1]["cursor"] if is_cut else found[-1].cursor if found else after
        facts = {"next_after": last, "more": is_cut or len(found) == _CHANGES_READ}
        return self._with_problems(watch, facts, {"changes": rows})

    def read_change(self, watch: str, cursor: Number, offset: Offset = 0) -> CallToolResult:
        """Read one change in full, with the text before and after. list_changes gives `cursor`."""
        change = changes.get_change(self._id(watch), cursor, db=self.db)
        entry = change if change.part_of else changes.entry_of(change, db=self.db)
        return text_reply(changes_text([entry], parts=True), offset, {"cursor": cursor}, {})

    def search(
        self,
        query: str,
        watch: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: Limit = 10,
        offset: Offset = 0,
    ) -> CallToolResult:
        """Find the watched pages that have ever held every word of the query, best first.

        Put a phrase in double quotes. `since` and `until` are dates or ages such as "7d".
        `current` tells whether the page still says it, and read_version takes `version`.
        """
        watch = watch and self._id(watch)
        found = search(
            query, watch=watch, since=since, until=until, limit=limit, offset=offset, db=self.db
        )
        names = "watch", "url", "title", "snippet", "first_seen", "last_seen", "current", "version"
        rows = fitting([_fields(hit, *names) for hit in found.hits])
        facts = {**paging(found.total, offset, len(rows)), "unsearched_versions": found.unsearched}
        return self._with_problems(watch, facts, {"hits": rows})

    def list_versions(
        self, watch: str, url: str, target: str | None = None, limit: Limit = 20, offset: Offset = 0
    ) -> CallToolResult:
        """List a page's stored versions, newest first.

        `url` is an address or a path such as "/fees". `target` is the id or label of a value.
        """
        name = PageName(self._id(watch), url, target)
        found = [each.version for each in versions.newest_versions(name, limit, offset, db=self.db)]
        rows = fitting(
            [
                row(
                    version=each.id,
                    **_fields(each, "title", "captured_at", "last_seen", "held_back", "pruned"),
                    then=_events(each),
                )
                for each in found
            ]
        )
        total = offset + found[0].number if found else 0
        facts = paging(total, offset, len(rows))
        return self._with_problems(name.watch_id, facts, {"versions": rows})

    def read_version(
        self,
        watch: str,
        url: str | None = None,
        version: Number | None = None,
        target: str | None = None,
        offset: Offset = 0,
    ) -> CallToolResult:
        """Read a stored page as Markdown.

        Give a `version` from list_versions or search, or else a `url` or path for its newest.
        """
        watch = self._id(watch)
        if version is not None:
            name = PageName(watch, url, target) if url else None
            found = versions.get_version(watch, version, of=name, db=self.db).version
        elif url:
            newest = versions.newest_versions(PageName(watch, url, target), 1, 0, db=self.db)
            found = newest[0].version
        else:
            raise UsageError("No page is named; give a url or a version.")
        facts = row(
            version=found.id, **_fields(found, "captured_at", "last_seen"), then=_events(found)
        )
        text = versions.version_markdown(watch, found.id, db=self.db)
        return text_reply(text, offset, facts, _fields(found, "url", "title"))

    def list_values(
        self,
        watch: str,
        url: str | None = None,
        target: str | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> CallToolResult:
        """List the history of prices, stock and watched numbers, newest first.

        There is a row for each time that a value changed. One with no `value` says that it went.
        """
        watch = self._id(watch)
        found = values.list_values(watch, url, target=target, db=self.db)[::-1]
        rows = fitting([row(**each.to_dict()) for each in found[offset : offset + limit]])
        facts = row(note=None if found else values.NO_VALUES)
        return self._with_problems(
            watch, {**facts, **paging(len(found), offset, len(rows))}, {"values": rows}
        )

    def list_held_back(
        self,
        watch: str,
        url: str | None = None,
        run: Number | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> CallToolResult:
        """List the differences that a run, by default the last, took for noise, and why."""
        watch = self._id(watch)
        found = auditing.explain(watch, url, run=run, db=self.db)
        names = "rule", "url", "heading", "before", "after"
        held = found.held[offset : offset + limit]
        rows = fitting([row(**_fields(each, *names), pages=len(each.pages)) for each in held])
        facts = {
            "run": found.run,
            "last_run_that_held": found.last_run_that_held,
            **paging(len(found.held), offset, len(rows)),
        }
        return self._with_problems(watch, facts, {"held_back": rows})

    def _id(self, name: str) -> str:
        return watches.get_watch(watches.id_of(name, db=self.db), db=self.db).id

    def _with_problems(self, watch_id: str | None, facts: Row, untrusted: Row) -> CallToolResult:
        """Add the watches' problems, because unread pages are missing from the results."""
        db = self.db
        asked = [watches.get_watch(watch_id, db=db)] if watch_id else watches.list_watches(db=db)
        problems = [(each, problem) for each in asked if (problem := _problem(each))]
        if problems:
            paths = ServerPaths(db)
            rows = [
                row(watch=each.id, health=each.health, problem=paths.scrub(problem))
                for each, problem in problems[:MAX_LIST]
            ]
            untrusted = {**untrusted, "problems": fitting(rows, _ROOM_FOR_PROBLEMS)}
        return reply({**facts, "watches_with_problems": len(problems)}, untrusted)


def watch_row(watch: Watch, paths: ServerPaths) -> Row:
    targets = watch.settings.get("targets") or []
    return row(
        id=watch.id,
        url=watch.url or next((target["url"] for target in targets), None),
        health=watch.health,
        problem=paths.scrub(_problem(watch) or ""),
        pages=watch.pages,
        targets=len(targets) or None,
        tags=", ".join(watch.tags),
        running=watch.running or None,
        paused=watch.paused or None,
        last_run=watch.last_run and watch.last_run.finished_at,
    )


def change_row(entry: Change) -> Row:
    return row(
        **_fields(entry, "cursor", "watch", "detected_at", "kind", "url"),
        headline=headline(entry),
        parts=len(parts_of(entry)) or None,
    )


def _problem(watch: Watch) -> str | None:
    """Why the store may lack changes. Unlike health, this reports even one bad run."""
    last = watch.last_run and watch.last_run.summary
    if watch.health not in (Health.OK, Health.NEW):
        return watch.problem or f"It is {watch.health}."
    if watch.node:
        return f"It runs on {watch.node}, which holds its changes."
    if not last:
        return "It has not run yet."
    if last.pages_failed or last.unverified:
        return wording.failure(last) or f"In its last run: {wording.coverage(last)}."
    return wording.failure(last) or watch.problem


def _events(version: PageVersion) -> str:
    return ", ".join(f"{event.kind} at {event.at}" for event in version.events)


def _fields(record: object, *names: str) -> Row:
    return row(**{name: getattr(record, name) for name in names})
