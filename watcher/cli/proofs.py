"""The commands that seal, prove and verify versions, and send them to outside services."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from watcher.api import proofs as api
from watcher.api.watches import list_watches
from watcher.cli import options, terminal
from watcher.errors import ExitCode, UsageError
from watcher.provenance.services import Progress
from watcher.provenance.services.queue import missing_extra
from watcher.report.records import json_text
from watcher.report.safety import one_line, printable
from watcher.utils import count

DEFAULT_INTERVAL = 600
MAX_INTERVAL = 7 * 86_400
_DOES_NOT_HOLD = 1


@click.command("seal")
@options.ids_argument
@options.json_option
def seal_command(watch_ids: tuple[str, ...], as_json: bool) -> None:
    """Seal the versions that no run has sealed, and print each watch's root."""
    for watch_id in watch_ids or [watch.id for watch in list_watches(db=options.db())]:
        sealed = api.seal_watch(watch_id, db=options.db())
        terminal.emit_lines([json_text(sealed) if as_json else _sealed_line(sealed)])


def _sealed_line(sealed: api.Sealed) -> str:
    if sealed.root is None:
        return f"{sealed.watch}: no versions to seal yet."
    news = f"sealed {count(sealed.added, 'new version')}" if sealed.added else "nothing new"
    return f"{sealed.watch}: {news}; the root of {count(sealed.size, 'version')} is {sealed.root}"


@click.command("prove")
@options.id_argument
@click.argument("url")
@click.option("--at", metavar="DATE", help="The version that the page had then. Default: newest.")
@click.option("--output", "-o", metavar="FILE", default="-", help="Default: print it.")
def prove_command(watch_id: str, url: str, at: str | None, output: str) -> None:
    """Write a bundle with which anyone can check a page's version."""
    proof = api.prove(watch_id, url, at=at, db=options.db())
    if output == "-":
        terminal.emit(proof.bundle.decode())
        return
    _write(Path(output), proof)
    click.echo(one_line(f"Wrote {output}; `watcher verify {output}` checks it."), err=True)


def _write(path: Path, proof: api.Proof) -> None:
    """Write the file atomically. It may replace only an earlier bundle or an empty file."""
    try:
        if path.exists() and not _is_replaceable(path):
            raise UsageError(f"{path} exists and is no bundle; give --output a new name.")
        with TemporaryDirectory(dir=path.parent, prefix=".proof-") as folder:
            draft = Path(folder) / "draft"
            draft.touch(0o600 if proof.is_private else 0o666)
            draft.write_bytes(proof.bundle)
            draft.replace(path)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); give --output another place."
        ) from None


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(100)
    return not start or b'"watcher-proof-' in start


@click.command("verify")
@click.argument("subject", metavar="[ID|BUNDLE]", required=False)
@click.option(
    "--bitcoin-api", metavar="URL", help="Check a bundle's Bitcoin block with this Esplora server."
)
@options.json_option
def verify_command(subject: str | None, bitcoin_api: str | None, as_json: bool) -> int:
    """Check a bundle, a watch or the whole store. Exits 1 if anything was altered."""
    if subject and not Path(subject).is_file():
        subject = options.watch_named(subject)
    if subject and _is_file_name(subject):
        verdict = api.verify_bundle(subject, bitcoin_api=bitcoin_api)
    elif bitcoin_api:
        raise UsageError("--bitcoin-api is for a bundle; give a file that `watcher prove` wrote.")
    else:
        verdict = api.verify_store(subject, db=options.db())
    if as_json:
        terminal.emit_json(verdict)
    elif verdict is api.NOTHING_TO_VERIFY:
        terminal.emit_lines(verdict.notes)
    else:
        outcome = "The proof holds." if verdict.holds else "The proof does not hold."
        lines = filter(None, [outcome, verdict.problem, *verdict.notes])
        terminal.emit_lines(map(one_line, lines))
    return 0 if verdict.holds else _DOES_NOT_HOLD


def _is_file_name(subject: str) -> bool:
    return Path(subject).is_file() or os.sep in subject or subject.endswith(".json")


@click.command("proof-worker")
@options.ids_argument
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
        db = options.db(or_empty=not watch_ids)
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
    for progress in api.process_queues(watch_ids, db=db):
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
