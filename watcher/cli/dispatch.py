"""`watcher dispatch`."""

import click

from watcher.api import jobs
from watcher.api.dispatching import Dispatched, Dispatcher
from watcher.cli import options, terminal
from watcher.errors import ExitCode, UsageError
from watcher.records import StoppedBy, Summary


@click.command("dispatch")
@click.argument("names", nargs=-1, metavar="[ID]...")
@click.option("--node", "nodes", multiple=True, required=True, metavar="URL", help="A scrapyd.")
@click.option("--all", "every", is_flag=True, help="Dispatch every watch.")
@click.option("--due", is_flag=True, help="Dispatch the watches whose schedule is due.")
@click.option("--wait", is_flag=True, help="Gather the summaries, and exit as `run` would.")
@click.option("--timeout", type=click.FloatRange(0, min_open=True), help="Seconds to --wait.")
@click.option("--fail-on-change", is_flag=True, help="Exit 1 when something changed; waits.")
@click.option("--move", is_flag=True, help="The history has been imported on the node given.")
@click.option("--afresh", is_flag=True, help="Give up the history, and take a new baseline.")
@options.json_option
def dispatch_command(
    names: tuple[str, ...],
    nodes: tuple[str, ...],
    every: bool,
    due: bool,
    wait: bool,
    timeout: float | None,
    fail_on_change: bool,
    move: bool,
    afresh: bool,
    as_json: bool,
) -> int:
    """Run watches on scrapyd nodes. Each stays on the node that first ran it."""
    if bool(names) + every + due != 1:
        raise UsageError("Say what to dispatch: ids, or else --all or --due.")
    if (move or afresh) and (not names or move == afresh):
        raise UsageError("Give --move or --afresh, with the ids of the watches that it is for.")
    db = options.db_to_fill() if names else options.db()
    dispatcher = Dispatcher(nodes, db=db)
    chosen = [jobs.job_named(name, {}, db, None) for name in dict.fromkeys(names)]
    chosen = chosen or jobs.all_jobs({}, db, only_due=due, on_nodes=True)
    dispatched = dispatcher.dispatch([job.watch_id for job in chosen], move=move, afresh=afresh)
    for problem in dispatcher.down.values():
        terminal.print_note(f"{problem}.")
    waits = wait or fail_on_change or timeout is not None
    if waits:
        dispatcher.wait(dispatched, timeout)
    for each in dispatched:
        _print_result(each, as_json, waits)
    return max((each.exit_code(fail_on_change) for each in dispatched), default=ExitCode.OK)


def _print_result(result: Dispatched, as_json: bool, waited: bool) -> None:
    for line in filter(None, (*result.warnings, result.error)):
        terminal.print_note(line)
    if as_json:
        where = {"watch": result.watch, "node": result.node, "job": result.job, "feed": result.feed}
        # A watch that was not run gets a failed summary, so that no reader takes it for quiet.
        failed = Summary(watch=result.watch, run=0, stopped_by=StoppedBy.ERROR, error=result.error)
        outcome = (result.summary or failed).to_dict() if waited else {"error": result.error}
        terminal.emit_json({**where, **outcome})
    elif result.summary:
        terminal.print_summary(result.summary)
    elif not result.error:
        click.echo(f"{result.watch}: job {result.job} on {result.node}; its feed is {result.feed}")
