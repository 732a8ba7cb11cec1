"""When a request may be conditional."""

from __future__ import annotations

from watcher.records import Page

RUNS_BETWEEN_FULL_FETCHES = 10


def may_send_validators(page: Page, run: int) -> bool:
    """Some servers answer 304 to anything, so a tenth of the pages go without in each run."""
    its_turn = ((page.id or 0) + run) % RUNS_BETWEEN_FULL_FETCHES == 0
    return not its_turn and run - page.memory.full_run < RUNS_BETWEEN_FULL_FETCHES
