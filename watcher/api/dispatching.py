"""Spreading watches over scrapyd nodes. A watch stays on its node, because its history is there."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from watcher import clock
from watcher.api import scrapyd_jobs
from watcher.api.scrapyd_jobs import feed_url
from watcher.api.scrapyd_nodes import Node, NodeError
from watcher.errors import ExitCode, UsageError
from watcher.records import Record, Summary
from watcher.store import pages, watches
from watcher.store.database import Store, StorePath
from watcher.store.watches import Placement, StoredWatch

FIRST_POLL_SECONDS = 0.2
LONGEST_POLL_SECONDS = 5
POLLS_BEFORE_A_NODE_IS_DOWN = 5


@dataclass
class Dispatched(Record):
    watch: str
    node: str | None = None
    job: str | None = None
    """None when the watch was not run."""
    feed: str | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    summary: Summary | None = None
    failure: ExitCode = ExitCode.OK

    def fail(self, error: str, code: ExitCode = ExitCode.FAILED) -> None:
        self.error, self.failure = error, code

    def exit_code(self, fail_on_change: bool) -> ExitCode:
        return self.summary.exit_code(fail_on_change) if self.summary else self.failure


class Dispatcher:
    def __init__(self, node_urls: Sequence[str], *, db: StorePath = None) -> None:
        self._db = db
        self._is_abandoned = False
        self._nodes = {node.url: node for node in map(Node, node_urls)}
        self.down: dict[str, str] = {}
        """Why a node cannot be used, by its URL. The sentence has no full stop."""

    def dispatch(
        self, watch_ids: Sequence[str], *, move: bool = False, afresh: bool = False
    ) -> list[Dispatched]:
        """`move` looks for the history on the nodes given; `afresh` does without it."""
        if move and len(self._nodes) != 1:
            raise UsageError("--move needs the one --node that now holds the history.")
        with ThreadPoolExecutor() as threads:
            list(threads.map(self._probe, self._nodes.values()))
        with Store(self._db) as store:
            chosen = [watches.get(store, watch_id) for watch_id in watch_ids]
            return [self._dispatch(store, watch, move, afresh) for watch in chosen]

    def _probe(self, node: Node) -> None:
        try:
            node.probe()
        except NodeError as error:
            self.down[node.url] = f"The node {node.url} {error}"

    def _up(self) -> list[Node]:
        return [node for node in self._nodes.values() if node.url not in self.down]

    def _dispatch(self, store: Store, watch: StoredWatch, move: bool, afresh: bool) -> Dispatched:
        result = Dispatched(watch.id)
        placement = None if afresh else watches.find_placement(store, watch.id)
        if move:
            placement = Placement(watch.id, next(iter(self._nodes)), has_history=True)
        placement = placement or self._choose_node(store, watch, result, afresh)
        if placement is None:
            result.fail(". ".join([f"{watch.id} was not run", *self.down.values()]) + ".")
            return result
        result.node = placement.node
        self._schedule(watch, placement, result, afresh)
        placement.error = result.error
        # A watch that is refused before its first job stays with `run --due`.
        is_new = watches.find_placement(store, watch.id) is None
        is_refused = is_new and result.failure is ExitCode.USAGE
        if result.job or not (move or afresh or is_refused):
            watches.save_placement(store, placement)
        return result

    def _choose_node(
        self, store: Store, watch: StoredWatch, result: Dispatched, afresh: bool
    ) -> Placement | None:
        # This store may be new while the nodes are not.
        for node in [] if afresh else self._up():
            if self._has_run(node, watch.id):
                return Placement(watch.id, node.url, has_history=True)
        load = watches.count_by_node(store)
        chosen = min(self._up(), key=lambda node: load[node.url], default=None)
        if chosen and not afresh and (self.down or pages.count(store, watch.id)):
            elsewhere = "a node that cannot be used" if self.down else "this store"
            result.warnings.append(
                f"{watch.id} takes a new baseline on {chosen.url}; any history in {elsewhere} "
                "stays there."
            )
        return Placement(watch.id, chosen.url) if chosen else None

    def _has_run(self, node: Node, watch_id: str) -> bool:
        try:
            return node.has_run(watch_id)
        except NodeError as error:
            self.down[node.url] = f"The node {node.url} {error}"
            return False

    def _schedule(
        self, watch: StoredWatch, placement: Placement, result: Dispatched, afresh: bool
    ) -> None:
        node = self._nodes.get(placement.node)
        if node is None:
            result.fail(
                f"{watch.id} was not run: its history is on {placement.node}; add that --node, "
                "or move the watch."
            )
            return
        if node.url not in self.down and not (placement.has_history or afresh):
            placement.has_history = self._has_run(node, watch.id)
        if node.url in self.down:
            result.fail(f"{watch.id} was not run. {self.down[node.url]}.")
            return
        try:
            scrapyd_jobs.check_dispatchable(watch.settings)
            result.job = node.schedule(scrapyd_jobs.spider_arguments(watch, placement, afresh))
        except NodeError as error:
            result.fail(f"{watch.id} was not run. The node {node.url} {error}.")
        except UsageError as error:
            result.fail(f"{watch.id} was not run. {error}", error.exit_code)
        else:
            result.feed, placement.dispatched_at = feed_url(node.url, watch.id), clock.stamp()

    def wait(self, dispatched: Sequence[Dispatched], seconds: float | None = None) -> None:
        """Fill in each job's summary, or why there is none."""
        deadline = time.monotonic() + (seconds or float("inf"))
        jobs = [each for each in dispatched if each.job]
        with ThreadPoolExecutor(len(self._nodes)) as threads:
            try:
                list(
                    threads.map(lambda node: self._poll(node, jobs, deadline), self._nodes.values())
                )
            finally:
                self._is_abandoned = True
        with Store(self._db) as store:
            for each in jobs:
                if placement := watches.find_placement(store, each.watch):
                    placement.has_history = placement.has_history or each.summary is not None
                    placement.error = each.summary.error if each.summary else each.error
                    watches.save_placement(store, placement)

    def _poll(self, node: Node, jobs: list[Dispatched], deadline: float) -> None:
        jobs = [each for each in jobs if each.node == node.url]
        pause, misses = FIRST_POLL_SECONDS, 0
        while jobs and not self._is_abandoned:
            problem = f"The node {node.url} had not finished it in time"
            try:
                jobs = [each for each in jobs if not _has_ended(node, each)]
                misses = 0
            except NodeError as error:
                problem, misses = f"The node {node.url} {error}", misses + 1
            if misses >= POLLS_BEFORE_A_NODE_IS_DOWN or time.monotonic() > deadline:
                for each in jobs:
                    if each.summary is None and each.error is None:
                        each.fail(f"How {each.watch} ended is not known. {problem}.")
                return
            time.sleep(pause if jobs else 0)
            pause = min(pause * 1.2, LONGEST_POLL_SECONDS)


def _has_ended(node: Node, result: Dispatched) -> bool:
    assert result.job
    if node.is_busy_with(result.job):
        return False
    ended = node.result(result.job)
    if ended is None:
        result.fail(
            f"The job for {result.watch} left no summary; see {node.log_url(result.job)}, "
            "and check that the node has items_dir set."
        )
    elif ended.summary is None:
        result.fail(f"{result.watch} was not run on {node.url}. {ended.error}", ended.exit_code)
    else:
        result.summary = ended.summary
    return True
