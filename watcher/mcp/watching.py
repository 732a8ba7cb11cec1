"""The tools that make and run watches. Their docstrings are what an agent is told."""

import itertools
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import msgspec
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult

from watcher.api.permissions import check_new, create_for_visitor
from watcher.api.picking import with_selectors
from watcher.api.running import RunProcess, record_refusal
from watcher.api.server_paths import ServerPaths
from watcher.api.watches import get_watch, id_of
from watcher.errors import AlreadyRunningError, UsageError, WatcherError
from watcher.mcp.reading import change_row, watch_row
from watcher.mcp.replies import MAX_LIST, clipped, fitting, reply, row
from watcher.records import Subject, Summary
from watcher.report import wording
from watcher.report.entries import entries, most_important_first

RUNS_AT_ONCE = 4
PROGRESS_SECONDS = 0.5
CHANGES_SHOWN = 10
_ROOM_FOR_FAILURES = 2000


class Watching:
    def __init__(self, db: Path, allow_private: bool) -> None:
        self._db = db
        self._allow_private = allow_private
        self._runs = anyio.CapacityLimiter(RUNS_AT_ONCE)

    def create_watch(
        self,
        url: str,
        id: str | None = None,
        selector: str | None = None,
        text: str | None = None,
        settings: dict[str, Any] | None = None,
    ) -> CallToolResult:
        """Make a watch of the site at `url`, or of one value on that page. Then call run_watch.

        For one value, give a CSS or XPath `selector`, or its `text` as the page shows it now,
        such as "£49.99". `settings` are watcher's, such as {"max_pages": 50}, {"max_depth": 0}
        for that page alone, {"schedule": "1d"} or {"tags": ["vendors"]}.
        """
        value = {k: v for k, v in (("selector", selector), ("text", text)) if v is not None}
        named: dict[str, Any] = {"targets": [{"url": url, **value}]} if value else {"url": url}
        named |= {"id": id} if id else {}
        if twice := named.keys() & (settings or {}):
            raise UsageError(f"The arguments give {min(twice)} already; take it out of settings.")
        check = partial(check_new, allow_private=self._allow_private)
        given, chosen = with_selectors(named | (settings or {}), check, db=self._db)
        watch = create_for_visitor(given, allow_private=self._allow_private, db=self._db)
        picked = row(selector=chosen[0].selector, value=chosen[0].value) if chosen else {}
        return reply({"watch": watch.id}, {**watch_row(watch, ServerPaths(self._db)), **picked})

    async def run_watch(self, watch: str, context: Context[Any, Any]) -> CallToolResult:
        """Fetch a watch's pages now, and tell what changed. This may take minutes.

        The first run only takes a baseline. A run that fails is an error. If `complete` is
        false, some pages or values were not read, and may have changed. The first changes come
        with the reply; list_changes with its `after` gives them all.
        """
        run = await anyio.to_thread.run_sync(_Run, watch, self._db)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(run.report_progress, context)
            result = await anyio.to_thread.run_sync(run.finish, limiter=self._runs)
            tasks.cancel_scope.cancel()
        if isinstance(result, WatcherError):
            raise result
        return result


class _Run:
    def __init__(self, name: str, db: Path) -> None:
        self._id, self._db = id_of(name, db=db), db
        self._process = RunProcess(self._id, {}, db)
        self._done = self._total = 0
        self._failures: dict[str, str] = {}

    async def report_progress(self, context: Context[Any, Any]) -> None:
        """Until it is cancelled, which stops the run too."""
        try:
            for tick in itertools.count():
                # Progress must rise, and a client may give up if a slow page keeps it silent.
                progress = self._done + tick / (tick + 100)
                total = self._total if self._total > progress else None
                await context.report_progress(progress, total, f"Pages fetched: {self._done}")
                await anyio.sleep(PROGRESS_SECONDS)
        finally:
            self._process.cancel()

    def finish(self) -> CallToolResult | WatcherError:
        """An error is returned, since a task group would wrap one that is raised."""
        try:
            return self._reply(self._follow())
        except WatcherError as error:
            if not isinstance(error, UsageError | AlreadyRunningError):
                record_refusal(self._id, str(error), db=self._db)
            return error

    def _follow(self) -> Summary:
        with closing(self._process.events()) as events:
            for event in events:
                if event.type == "page":
                    page = event.data
                    self._done, self._total = max(self._done, page["done"]), page["total"]
                    if page["error"] and len(self._failures) < MAX_LIST:
                        self._failures[page["url"]] = page["error"]
        return msgspec.convert(event.data, Summary)

    def _reply(self, summary: Summary) -> CallToolResult:
        scrub, failure = ServerPaths(self._db).scrub, wording.failure(summary)
        failures = self._failures | {t.url: t.error for t in summary.targets if t.error}
        gaps = summary.stopped_by, summary.pages_failed, summary.unverified, summary.beyond_cap
        watch = get_watch(self._id, db=self._db)
        has_unread_source = any(
            each.subject in (Subject.TARGET, Subject.SITEMAP) for each in watch.problems
        )
        shown = most_important_first(entries(summary.changes))
        facts = row(
            watch=summary.watch,
            run=summary.run,
            outcome=f"{wording.outcome(summary)}; {wording.coverage(summary)}",
            complete=not (failure or has_unread_source or any(gaps)),
            health=watch.health,
            changes=len(shown),
            after=min((change.cursor - 1 for change in summary.changes), default=None),
            held_back=summary.suppressed,
        )
        failed = [row(page=url, error=scrub(error)) for url, error in failures.items()]
        untrusted = row(
            error=scrub(failure),
            problem=None if failure else scrub(watch.problem or ""),
            warnings=[clipped(scrub(each)) for each in summary.warnings[:MAX_LIST]] or None,
            failures=fitting(failed, _ROOM_FOR_FAILURES) or None,
            changes=fitting([change_row(each) for each in shown[:CHANGES_SHOWN]]),
        )
        return reply(facts, untrusted, is_error=bool(failure))
