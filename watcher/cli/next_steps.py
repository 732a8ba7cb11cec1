"""What a newcomer is told after making a watch. It goes to stderr, apart from the data."""

import shlex
from collections.abc import Iterator

from watcher.api.jobs import Result
from watcher.api.watches import get_watch
from watcher.cli import options, terminal
from watcher.records import Cause, ChangeKind, Subject, Summary, Watch
from watcher.report.safety import one_line, shown_url
from watcher.utils import count

_TARGETS_SHOWN = 5
_VALUE_LENGTH = 80


def after_create(watch: Watch) -> None:
    if watch.settings.get("schedule"):
        explain_schedules()


def after_run(result: Result) -> None:
    """After a baseline or a failure, say what to do next."""
    if not isinstance(result, Summary) or not (result.baseline or result.error):
        return
    watch = get_watch(result.watch, db=options.db())
    if result.error:
        if remedy := _remedy(watch, result):
            terminal.print_note(remedy)
        return
    for line in (*_pages(watch, result), *_values(watch), *_to_do(watch)):
        terminal.print_note(line)
    after_create(watch)


def after_new_receiver(watch: Watch) -> None:
    terminal.print_note(f"Next: `{_command('notify', watch)} --test` sends a trial message.")


def _remedy(watch: Watch, summary: Summary) -> str | None:
    """None if the report has it already, in an `unreachable` change."""
    start = next((each for each in watch.problems if each.subject is Subject.START), None)
    if start is None or any(each.kind is ChangeKind.UNREACHABLE for each in summary.changes):
        return None
    if start.waiting or (start.cause is Cause.CONNECTION and not watch.pages):
        return f"To correct the address: `{_command('edit', watch)} --url URL`"
    return None if start.cause is Cause.REDIRECT else start.remedy


def explain_schedules() -> None:
    from watcher.api import cron

    terminal.print_note(
        "Something must run the schedule. Keep `watcher web` running, or add this with "
        f"`crontab -e`:\n  {cron.cron_line(db=options.db())}"
    )
    if note := cron.variables_note(db=options.db()):
        terminal.print_note(note)


def _pages(watch: Watch, summary: Summary) -> Iterator[str]:
    if not watch.settings.get("url"):
        return
    url = shown_url(watch.settings["url"])
    if watch.settings.get("max_depth") == 0:
        yield f"Watching the page {url}"
    elif (others := watch.pages - len(summary.targets) - 1) > 0:
        more = count(others, "more page")
        yield f"Watching {url} and {more}, which `{_command('pages', watch)}` lists."
    else:
        yield f"Watching {url}, which leads to no other page in its folder yet."


def _values(watch: Watch) -> Iterator[str]:
    from watcher.api.targets import target_values
    from watcher.api.values import has_values

    targets = target_values(watch.id, db=options.db())
    for target in targets[:_TARGETS_SHOWN]:
        if target.value:
            value = one_line(target.value, _VALUE_LENGTH)
            yield f"Watching {one_line(target.label, _VALUE_LENGTH)}, which is now: {value}"
    if rest := targets[_TARGETS_SHOWN:]:
        yield f"And {count(len(rest), 'more target')}, which `{_command('show', watch)}` lists."
    if not targets and has_values(watch.id, db=options.db()):
        yield f"It has prices or stock, which `{_command('values', watch)}` lists."


def _to_do(watch: Watch) -> Iterator[str]:
    yield f"Next: `{_command('run', watch)}` tells what has changed since now."
    wanted = {"schedule": "--schedule 1d", "notify": "--notify URL"}
    if flags := [flag for name, flag in wanted.items() if not watch.settings.get(name)]:
        yield f"To be told without asking: `{_command('edit', watch)} {' '.join(flags)}`"


def _command(name: str, watch: Watch) -> str:
    db = options.db_to_fill()
    return shlex.join(["watcher", name, watch.id, *(["--db", db] if db else [])])
