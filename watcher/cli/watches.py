"""The commands that show how watches are doing."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from watcher.api import watches as api
from watcher.api.changes import with_changes
from watcher.api.digests import list_digests
from watcher.api.scrapyd_jobs import feed_url
from watcher.cli import options, terminal
from watcher.cli.digests import print_problems
from watcher.errors import ExitCode
from watcher.records import Watch
from watcher.report.records import json_text
from watcher.report.safety import printable
from watcher.report.text import summary_line
from watcher.utils import count

if TYPE_CHECKING:
    from watcher.api.targets import TargetValue

_NO_WATCHES = "There are no watches yet; start with `watcher run URL`."


@click.command("list")
@options.tag_option()
@options.json_option
@click.option("--unreviewed", is_flag=True, help="Only the watches with unread changes.")
@click.option("--sort", type=click.Choice(api.ORDERS), default="created", help="Default: created.")
def list_command(tags: tuple[str, ...], unreviewed: bool, sort: str, as_json: bool) -> None:
    """List the watches."""
    db = options.db(or_empty=as_json or not options.db_to_fill())
    watches = api.list_watches(tags=tags, unreviewed=unreviewed, sort=sort, db=db)
    if as_json:
        terminal.emit_array(watches)
    elif not watches and unreviewed:
        click.echo("No watch has unread changes.", err=True)
    elif not watches:
        click.echo("No watch has that tag." if tags else _NO_WATCHES, err=True)
    else:
        header = ("ID", "URL", "PAGES", "LAST RUN", "HEALTH", "UNREAD", "TAGS")
        shown = slice(None if any(w.tags for w in watches) else -1)
        rows = (
            (
                *(w.id, w.url or _targets(w), str(w.pages), _last_run(w), _health(w)),
                *(str(w.unreviewed), ", ".join(w.tags)),
            )
            for w in watches
        )
        terminal.print_table(header[shown], (row[shown] for row in rows))


@click.command("show")
@options.id_argument
@options.json_option
def show_command(watch_id: str, as_json: bool) -> None:
    """Show a watch's settings and its last run."""
    # It loads the parsers, which the other commands here do not need.
    from watcher.api.targets import target_values

    watch = api.get_watch(watch_id, db=options.db())
    summary = watch.last_run.summary if watch.last_run else None
    if watch.last_run and summary:
        summary = with_changes(summary, db=options.db())
        watch = replace(watch, last_run=replace(watch.last_run, summary=summary))
    values = target_values(watch_id, db=options.db())
    if as_json:
        terminal.emit_json({**watch.to_dict(), "targets": values}, indent=2)
        return
    last_run = _last_run(watch)
    if summary and not watch.node:
        last_run += f", {summary_line(summary)}"
    facts = {
        "id": watch.id,
        "url": watch.url,
        "health": " ".join(filter(None, (_health(watch), watch.problem and f"({watch.problem})"))),
        "pages": watch.pages,
        "last run": last_run,
        "next run": watch.next_run,
        "feeds": feed_url(watch.node, watch.id) if watch.node else watch.feed_dir,
    }
    lines = [f"{name + ':':10}{value}" for name, value in facts.items() if value is not None]
    settings = {
        key: value for key, value in watch.settings.items() if key not in ("id", "url", "targets")
    }
    lines.append(f"{'settings:':10}{'' if settings else 'the defaults'}".rstrip())
    lines += [f"  {key} = {json_text(value)}" for key, value in settings.items()]
    for value in values:
        lines += ["", *_target_lines(value)]
    terminal.emit_lines([printable("\n".join(lines))])


def _target_lines(target: "TargetValue") -> list[str]:
    facts = {
        "url": target.url,
        "selector": f"{target.selector or ''} ({target.selector_type})".strip(),
        "topic": target.topic,
        "value": target.problem or target.value,
    }
    if target.error:
        facts["error"] = f"{target.error}; the value is the last one that was read"
    if target.candidate_count:
        shown = "(no match)" if target.candidate is None else target.candidate
        facts["candidate"] = f"{shown} (seen {target.candidate_count} times in a row)"
    lines = [f"target {target.id}: {target.label}"]
    for name, text in facts.items():
        lines.append(f"  {name + ':':11}" + (text or "").replace("\n", "\n" + " " * 13))
    return lines


@click.command("status")
@options.ids_argument
@click.option("--check", is_flag=True, help="Exit 3 when a watch is failing, degraded or overdue.")
@options.tag_option()
@options.json_option
def status_command(
    watch_ids: tuple[str, ...], tags: tuple[str, ...], check: bool, as_json: bool
) -> int:
    """Show whether the watches are healthy."""
    db = options.db(or_empty=not (check or watch_ids or tags or options.db_to_fill()))
    if watch_ids or tags:
        watches = api.select_watches(watch_ids, tags=tags, db=db)
    else:
        watches = api.list_watches(db=db)
    if as_json:
        terminal.emit_array(watches)
    elif not watches:
        click.echo(_NO_WATCHES, err=True)
    else:
        terminal.print_table(
            ("ID", "HEALTH", "LAST RUN", "NEXT RUN", "PROBLEM"),
            ((w.id, _health(w), _last_run(w), w.next_run or "-", _problem(w)) for w in watches),
        )
        for watch in watches:
            for each in watch.waiting:
                line = "{}: {count} waiting for {service}: {reason}".format(watch.id, **each)
                click.echo(printable(line))
    is_undelivered = not watch_ids and print_problems(list_digests(db=db))
    unwell = is_undelivered or any(watch.health.needs_attention for watch in watches)
    return ExitCode.FAILED if check and unwell else ExitCode.OK


def _problem(watch: Watch) -> str:
    summary = watch.last_run.summary if watch.last_run and not watch.node else None
    said = [each.reason for each in watch.problems if each.reason in (watch.problem or "")]
    warnings = (w for w in (summary.warnings if summary else ()) if not any(r in w for r in said))
    return " ".join(filter(None, (watch.problem, *warnings)))


def _targets(watch: Watch) -> str:
    first, *others = watch.settings["targets"]
    return f"{first['url']} ({count(1 + len(others), 'target')})"


def _last_run(watch: Watch) -> str:
    if watch.node:
        return "on its node"
    return watch.last_run.started_at if watch.last_run else "never"


def _health(watch: Watch) -> str:
    states = (watch.health, "paused" if watch.paused else "", "running" if watch.running else "")
    return ", ".join(filter(None, (*states, watch.node and f"on {watch.node}")))


@click.command("log")
@options.id_argument
@options.run_option
@options.json_option
def log_command(watch_id: str, run: int | None, as_json: bool) -> None:
    """Show a run's log, with each page that failed and why."""
    lines = api.run_log(watch_id, run, db=options.db())
    if as_json:
        terminal.emit_array(lines)
        return
    for line in lines:
        where = f" <{line.url}>" if line.url else ""
        terminal.emit_lines([printable(f"{line.at} {line.level.upper():7} {line.message}{where}")])
