"""The commands that show what is held back as noise, and why."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click

from watcher.api import auditing as api
from watcher.api.ignoring import ignore_change
from watcher.api.watches import fetch_settings, get_watch, watch_ids
from watcher.cli import options, terminal
from watcher.config.credentials import with_login_of
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.errors import NotFoundError
from watcher.history.replay import Effect, Replay
from watcher.records import Change, ChangeKind
from watcher.report.safety import one_line
from watcher.report.text import changes_text
from watcher.urls import site_of, start_address
from watcher.utils import count

_WIDTH = 300
_EFFECTS = {
    Effect.GOES: "would go",
    Effect.COMES: "would come",
    Effect.SHRINKS: "would lose this part",
    Effect.GROWS: "would gain this part",
}


@click.command("explain")
@options.id_argument
@click.argument("url", required=False)
@options.run_option
@options.json_option
def explain_command(watch_id: str, url: str | None, run: int | None, as_json: bool) -> None:
    """List what a run held back, and the rule that did it."""
    explanation = api.explain(watch_id, url, run=run, db=options.db())
    if as_json:
        terminal.emit_array(explanation.held)
    else:
        terminal.emit_lines(_explanation_lines(explanation, " on that page" if url else ""))


def _explanation_lines(explanation: api.Explanation, where: str) -> Iterator[str]:
    if explanation.run is None:
        yield "The watch has not run yet."
        return
    yield f"Run {explanation.run} held back {count(len(explanation.held), 'difference')}{where}."
    earlier = explanation.last_run_that_held
    if not explanation.held and earlier and earlier != explanation.run:
        yield f"The last run that held any back was run {earlier}; add --run {earlier}."
    for held in explanation.held:
        others = f" and {count(len(held.pages) - 1, 'more page')}" if held.pages[1:] else ""
        yield ""
        yield f"{held.rule}: {held.url}{others}"
        for sign, text in (("", held.heading), ("- ", held.before), ("+ ", held.after)):
            if text:
                yield f"  {sign}{one_line(text, 10 * _WIDTH)}"


@click.command("preview")
@click.argument("url")
@click.option("--id", "watch_id", type=options.watch_named, help="Use this watch's settings.")
@options.config_option
@options.json_option
@options.noise_options
def preview_command(
    url: str, watch_id: str | None, config: str | None, as_json: bool, **flags: Any
) -> None:
    """Show a page as watcher sees it, with what each noise rule holds back.

    For a watch's own page, give its id in place of the URL.
    """
    stored = fetch_settings(watch_id, db=options.db()) if watch_id else {}
    if not watch_id and url in _known_ids():
        stored = fetch_settings(url, db=options.db())
        url = stored.get("url") or stored["targets"][0]["url"]
    url = with_login_of(stored.get("url"), parse_settings({"url": url}).url or url)
    if site_of(stored.get("url") or start_address(url)) != site_of(start_address(url)):
        stored.pop("headers", None)
    if url != stored.get("url"):
        stored.pop("steps", None)  # They are for the start page, and may type a secret.
    settings = parse_settings(stored)
    for edit in options.edits_from(config, flags):
        settings = parse_settings(edit, settings)
    seen = api.preview(url, settings_to_dict(settings), saved_in=options.db_to_fill())
    if as_json:
        terminal.emit_json(seen, indent=2)
    else:
        terminal.emit_lines(_preview_lines(seen))


def _known_ids() -> list[str]:
    try:
        return watch_ids(db=options.db())
    except NotFoundError:  # A preview needs no store.
        return []


def _preview_lines(seen: api.Preview) -> Iterator[str]:
    yield seen.url
    yield from (f"{name}: {one_line(text)}" for name, text in seen.fields.items() if text)
    for fact in seen.facts:
        yield f"{fact['name']} of {one_line(fact['product'])}: {one_line(fact['text'])}"
    yield ""
    for rule, blocks in groupby(seen.blocks, lambda block: block.chrome):
        if rule:
            yield f"  [chrome: {rule}] {one_line(' · '.join(b.text for b in blocks), _WIDTH)}"
            continue
        for block in blocks:
            text = one_line(block.text) or "(a picture or a link)"
            yield f"\n{'#' * block.level} {text}" if block.level else f"  {text}"
            yield from (f"      [mask: {m.rule}] {one_line(m.text, _WIDTH)}" for m in block.masks)


@click.command("replay")
@options.id_argument
@options.config_option
@options.json_option
@options.noise_options
def replay_command(watch_id: str, config: str | None, as_json: bool, **flags: Any) -> None:
    """Try other settings on stored history. Nothing is fetched or saved."""
    edits = options.edits_from(config, flags)
    result = api.replay_watch(watch_id, edits, db=options.db())
    if as_json:
        terminal.emit_json(result)
    else:
        saved = get_watch(watch_id, db=options.db()).settings
        options.tell_dropped_values(saved, flags, flags, "Tried without these {}")
        terminal.emit_lines(_replay_lines(result, is_trial=bool(edits)))


@click.command("ignore")
@click.argument("change_id")
def ignore_command(change_id: str) -> None:
    """Hold back changes like this one from now on."""
    change, trial = ignore_change(change_id, db=options.db())
    terminal.emit_lines(
        [
            f"Added to {trial.rule.setting} of the watch {change.watch}:",
            *(f"  {one_line(value, _WIDTH)}" for value in trial.rule.values),
            f"It would have hidden or shortened {count(len(trial.alerts), 'past alert')}. "
            f"`watcher explain {change.watch}` shows what it holds back.",
        ]
    )


def _replay_lines(result: Replay, *, is_trial: bool) -> Iterator[str]:
    if result.since is None:
        yield "There is no history to replay yet."
        return
    # Otherwise a rule that matches nothing would seem to work.
    alerts = [alert for alert in result.alerts if not (is_trial and alert.already)]
    effects = [alert.effect for alert in alerts if not alert.is_part]
    altered = effects.count(Effect.SHRINKS) + effects.count(Effect.GROWS)
    yield (
        f"{count(effects.count(Effect.GOES), 'alert')} would go, "
        f"{effects.count(Effect.COMES)} would come, {altered} would read differently "
        f"and {result.unaffected} would stay."
    )
    if earlier := sum(not alert.is_part for alert in result.alerts) - len(effects):
        yield f"The saved settings already account for {count(earlier, 'other alert')}."
    yield (
        f"Looked back to run {result.first_run} ({result.since}). Captures that differed only in "
        f"noise are kept from run {result.noise_since_run} on."
    )
    if result.pruned:
        yield (
            f"Pruning has shortened this: {count(result.pruned, 'version')} up to run "
            f"{result.pruned_to_run} cannot be looked at, so alerts that need one were not tried."
        )
    for alert in alerts:
        change = Change(
            kind=ChangeKind.CHANGED, url=alert.url, sections=alert.sections, fields=alert.fields
        )
        yield ""
        effect = Effect.SHRINKS if alert.is_part else alert.effect
        yield f"Run {alert.run}, {_EFFECTS[effect]}: {alert.url}"
        yield from changes_text([change]).splitlines()[2:]
