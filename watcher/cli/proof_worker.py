"""`watcher proof-worker`."""

import time

import click

from watcher.api.services import work_off
from watcher.cli import options, terminal
from watcher.errors import ExitCode, UsageError
from watcher.provenance.services import Progress
from watcher.provenance.services.queue import missing_extra
from watcher.report.records import json_text
from watcher.report.safety import printable

DEFAULT_INTERVAL = 600

MAX_INTERVAL = 7 * 86_400


@click.command("proof-worker")
@click.argument("watch_ids", nargs=-1, metavar="[ID]...", type=options.watch_named)
@click.option("--loop/--once", help="Keep working until stopped, or make one pass (the default).")
@click.option(
    "--interval",
    type=float,
    metavar="SECONDS",
    help=f"The rest between the passes of --loop. Default: {DEFAULT_INTERVAL}.",
)
@options.json_option
def proof_worker_command(
    watch_ids: tuple[str, ...], loop: bool, interval: float | None, as_json: bool
) -> int:
    """Do the work that waits for outside services.

    Seals new versions, submits and upgrades timestamps, and sends versions to IPFS and ArchiveBox.
    """
    if interval is not None and not loop:
        raise UsageError("--interval is the rest between passes; give --loop with it.")
    if interval is not None and not 0 < interval <= MAX_INTERVAL:
        raise UsageError(f"--interval must be above 0 and at most {MAX_INTERVAL} seconds.")
    if not loop:
        # A timer must not make the store whose absence `run --due` reports.
        db = options.db() if watch_ids else options.db(or_empty=True)
        return _one_pass(watch_ids, db, as_json, shows_idle=True)
    try:
        while True:
            _one_pass(watch_ids, options.db_to_fill(), as_json, shows_idle=False)
            time.sleep(interval or DEFAULT_INTERVAL)
    except KeyboardInterrupt:
        return ExitCode.OK


def _one_pass(
    watch_ids: tuple[str, ...], db: str | None, as_json: bool, shows_idle: bool
) -> ExitCode:
    results = []
    for progress in work_off(watch_ids, db=db):
        results.append(progress)
        name, done = f"{progress.watch}: {progress.service}", _work_done(progress)
        if shows_idle or done or progress.error:
            line = f"{name}: {', '.join([*done, _state(progress)])}"
            terminal.emit_lines([json_text(progress) if as_json else printable(line)])
        # The missing extra is told once, when the pass ends.
        if progress.error and progress.error != missing_extra():
            terminal.print_note(f"{name}: {progress.error}")
    if shows_idle and not results:
        click.echo("Every version is sealed, and no outside service is switched on.", err=True)
    return ExitCode.FAILED if any(progress.error for progress in results) else ExitCode.OK


def _work_done(progress: Progress) -> list[str]:
    counts = {
        "submitted": progress.submitted,
        "anchored": progress.anchored,
        "verified against a block header": progress.verified,
        "copied": progress.copied,
        **{f"skipped ({reason})": number for reason, number in progress.skipped.items()},
    }
    return [f"{number} {what}" for what, number in counts.items() if number]


def _state(progress: Progress) -> str:
    if progress.busy:
        return "another process is working on it"
    if progress.waiting:
        return f"{progress.waiting} waiting"
    return "failed" if progress.error else "nothing waits"
