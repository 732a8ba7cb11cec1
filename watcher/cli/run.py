"""`watcher run`, and `watcher check-sharing`, which takes the same names."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from watcher.api import jobs as planning
from watcher.api.jobs import Job, Result
from watcher.api.watches import dispatched_watches, fetch_settings, get_watch, list_watches
from watcher.cli import next_steps, options, terminal
from watcher.config.tags import has_any, parse_tags
from watcher.errors import ExitCode, UsageError, WatcherError
from watcher.records import Summary
from watcher.report.safety import one_line
from watcher.report.text import has_news

_IS_PRIVATE = 1
_MEANT_TO_LAST = ("schedule", "notify", "match", "when")


def _complete_name(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    return options.complete_id(context, parameter, typed) or [CompletionItem(typed, type="file")]


@click.command("run")
@click.argument("names", nargs=-1, metavar="[ID|URL|FILE]...", shell_complete=_complete_name)
@click.option("--all", "every", is_flag=True, help="Run every watch.")
@click.option("--due", is_flag=True, help="Run the watches that are due, and send due digests.")
@options.tag_option("Run the watches with this tag. With a URL, tag the watch that it makes.")
@click.option("--id", "watch_id", help="The id for a watch that this run makes.")
@click.option("--fail-on-change", is_flag=True, help="Exit 1 when something changed.")
@click.option("--quiet", "-q", is_flag=True, help="Print only changes and failures.")
@click.option("--reset", is_flag=True, help="Start a clean baseline, and keep the history.")
@options.json_option
@options.selector_options
@options.setting_options
def run_command(
    names: tuple[str, ...],
    every: bool,
    due: bool,
    tags: tuple[str, ...],
    watch_id: str | None,
    fail_on_change: bool,
    quiet: bool,
    reset: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Crawl watches and tell what changed.

    A URL or a settings file makes its watch on first use. For a watch that exists, flags such as
    --max-pages hold for this run alone.

    \b
    watcher run https://example.edu/ --id uni            a site, or a folder of one
    watcher run https://example.edu/fees --max-depth 0   one page
    watcher run uni                                      again, to tell what changed
    """
    if (bool(names) + every + due or bool(tags)) != 1:
        raise UsageError("Say what to run: ids, URLs or files, or else --all, --due or --tag.")
    if watch_id and len(names) != 1:
        raise UsageError("--id names one watch; give one URL or file with it.")
    target = options.pop_target(flags, names)
    overrides = options.settings_from({**flags, "tags": tags if names else None})
    shared_folder = overrides.pop("feed_dir", None) if len(names) != 1 else None
    if target and "text" in target:
        from watcher.cli import picking

        if earlier := picking.earlier_watch(target, watch_id):
            target, names = None, (earlier,)
        else:
            target, overrides = picking.picked(target, overrides, watch_id=watch_id)
    jobs, mistakes = (
        ([planning.job_for_target(target, overrides, options.db_to_fill(), watch_id)], [])
        if target
        else _plan(names, due, tags, watch_id, overrides)
    )
    if reset:
        jobs = [replace(job, arguments={**job.arguments, "reset": True}) for job in jobs]
    if shared_folder:
        jobs = [_with_folder(job, Path(shared_folder), len(jobs) > 1) for job in jobs]
    if not jobs and not mistakes and not quiet:
        click.echo("No watch is due." if due else _why_none(tags), err=True)
    if names and jobs:
        _warn_of_nodes(jobs)
        _warn_of_tags(jobs, tags)
        if not (quiet or as_json):
            _warn_of_unsaved(jobs, overrides)
    results = [*mistakes, *_run(jobs, shows_progress=not quiet)]
    codes = [_print_result(result, fail_on_change, quiet, as_json) for result in results]
    if len(names) == 1 and not (quiet or as_json):
        next_steps.after_run(results[0])
    if due:
        from watcher.cli.digests import send_due

        codes.append(send_due(quiet))
    return max(codes, default=ExitCode.OK)


def _why_none(tags: tuple[str, ...]) -> str:
    if list_watches(db=options.db()):
        which = " with that tag" * bool(tags)
        return f"Every watch{which} is paused or lives on a node; name one to run it."
    return "There are no watches yet."


def _plan(
    names: tuple[str, ...],
    due: bool,
    tags: tuple[str, ...],
    watch_id: str | None,
    overrides: dict[str, Any],
) -> tuple[list[Job], list[WatcherError]]:
    """A mistake in one name does not keep the others from running."""
    if not names:
        return planning.all_jobs(overrides, options.db(), only_due=due, tags=tags), []
    jobs: dict[str, Job] = {}
    mistakes = []
    for name in names:
        try:
            job = planning.job_named(name, overrides, options.db_to_fill(), watch_id)
            jobs[job.watch_id] = job
        except WatcherError as mistake:
            mistakes.append(mistake)
    return list(jobs.values()), mistakes


def _warn_of_nodes(jobs: list[Job]) -> None:
    nodes = dispatched_watches(db=options.db())
    for job in jobs:
        if node := nodes.get(job.watch_id):
            terminal.print_note(
                f"{job.watch_id} has its history on {node}, but this run is against the local "
                "store; `watcher dispatch` runs it there."
            )


def _warn_of_tags(jobs: list[Job], tags: tuple[str, ...]) -> None:
    for job in jobs if tags else ():
        own = get_watch(job.watch_id, db=options.db()).tags
        if not all(has_any(own, [tag]) for tag in parse_tags(tags)):
            terminal.print_note(
                f"{job.watch_id} was not tagged, as --tag only tags a watch that a URL makes; "
                f"use `watcher edit {job.watch_id} --tag TAG`."
            )


def _warn_of_unsaved(jobs: list[Job], overrides: dict[str, Any]) -> None:
    """Whoever gives these expects later messages, and would wait for them in vain."""
    from watcher.config.parse import parse_settings

    given = {name: overrides[name] for name in _MEANT_TO_LAST if name in overrides}
    for job in jobs if given else ():
        saved = parse_settings(fetch_settings(job.watch_id, db=options.db()))
        if flags := [f"--{n}" for n in given if parse_settings({n: given[n]}, saved) != saved]:
            terminal.print_note(
                f"Not saved, as the watch exists already: {', '.join(flags)}. "
                f"To change it for later runs, use `watcher edit {job.watch_id}`."
            )


def _with_folder(job: Job, folder: Path, is_shared: bool) -> Job:
    own = folder / job.watch_id if is_shared else folder
    return replace(job, arguments={**job.arguments, "feed_dir": str(own)})


def _run(jobs: list[Job], shows_progress: bool) -> list[Result]:
    if not jobs:
        return []
    from watcher.api.engine import Batch

    if not shows_progress or options.is_verbose():
        return Batch(verbose=options.is_verbose()).run(jobs)
    with terminal.progress() as update_bar:
        return Batch(update_bar).run(jobs)


def _print_result(result: Result, fail_on_change: bool, quiet: bool, as_json: bool) -> ExitCode:
    if not isinstance(result, Summary):
        terminal.print_note(str(result))
        return result.exit_code
    if has_news(result) or not quiet:
        if as_json:
            terminal.emit_json(result)
            if result.error:
                terminal.print_note(f"{result.watch}: {result.error}")
        else:
            terminal.print_summary(result)
    return result.exit_code(fail_on_change)


@click.command("check-sharing")
@click.argument("name", metavar="ID|URL|FILE")
@click.option("--id", "watch_id", help="The id that `watcher run` would be given.")
def check_sharing_command(name: str, watch_id: str | None) -> int:
    """Exit 1 if a watch has private pages and no share_private. Nothing is fetched."""
    reason = planning.why_not_shareable(name, watch_id, db=options.db_to_fill())
    if reason:
        terminal.emit(f"{one_line(reason)}\n")
    return _IS_PRIVATE if reason else 0
