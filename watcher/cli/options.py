"""Options that several commands share."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any, TypeVar

import click

from watcher.cli import terminal
from watcher.config.files import load_config
from watcher.config.schedule import typed_schedule
from watcher.errors import NotFoundError, UsageError, WatcherError
from watcher.report.safety import printable

F = TypeVar("F", bound=Callable[..., Any])


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"watcher.{parameter.name}"] = value


db_option = click.option(
    "--db",
    metavar="FILE",
    expose_value=False,
    is_eager=True,
    callback=_remember,
    help="The store. Default: $WATCHER_DB, else a file in your data folder.",
)
verbose_option = click.option(
    "--verbose", is_flag=True, expose_value=False, help="Log to stderr, with tracebacks."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would be done.")
run_option = click.option("--run", type=int, metavar="N", help="Which run. Default: the last.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def db_to_fill() -> str | None:
    """The --db of a command that may make the store."""
    path: str | None = click.get_current_context().meta.get("watcher.db")
    return path


def db(*, or_empty: bool = False) -> str | None:
    """The store, which must exist. With `or_empty`, a missing one is read as an empty one."""
    from watcher.api.watches import require_store

    try:
        require_store(db_to_fill())
        return db_to_fill()
    except NotFoundError as missing:
        if not or_empty:
            raise
        from tempfile import TemporaryDirectory

        click.echo(printable(str(missing)), err=True)
        return f"{click.get_current_context().with_resource(TemporaryDirectory())}/empty.db"


def watch_named(name: str) -> str:
    """The type of a parameter that takes a watch's id or its URL."""
    from watcher.api.watches import id_of

    return id_of(name, db=db_to_fill())


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """The ids that begin with what was typed. A shell must get no error for a tab."""
    from watcher.api.watches import watch_ids

    with suppress(WatcherError):
        ids = watch_ids(db=context.meta.get("watcher.db"))
        return [each for each in ids if each.startswith(typed)]
    return []


_watch_argument = partial(click.argument, type=watch_named, shell_complete=complete_id)
id_argument = _watch_argument("watch_id", metavar="ID")
optional_id_argument = _watch_argument("watch_id", metavar="[ID]", required=False)
ids_argument = _watch_argument("watch_ids", metavar="[ID]...", nargs=-1)


def is_verbose() -> bool:
    return "--verbose" in sys.argv[1:]


def _flags(*flags: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return apply


def _list_flag(flag: str, setting: str, metavar: str, purpose: str) -> Callable[[Any], Any]:
    return click.option(flag, setting, multiple=True, metavar=metavar, help=purpose)


def tag_option(purpose: str = "Only the watches with this tag.") -> Callable[[F], F]:
    return click.option("--tag", "tags", multiple=True, metavar="TAG", help=purpose)


config_option = click.option("--config", metavar="FILE", help="Settings in TOML, JSON or YAML.")

# Each flag is named after its setting. Values are checked with the rest of the settings.
noise_options = _flags(
    _list_flag("--exclude", "url_exclude_patterns", "REGEX", "Never read addresses that match."),
    _list_flag("--ignore-selector", "ignore_selectors", "CSS", "Hold back what is inside it."),
    _list_flag("--noise-pattern", "noise_patterns", "REGEX", "Hold back text that matches."),
    click.option("--noise/--no-noise", default=None, help="--no-noise reports every difference."),
    _list_flag("--set", "assignments", "KEY=VALUE", "Any other setting."),
)
include_option = _list_flag(
    "--include", "url_include_patterns", "REGEX", "Read only addresses that match."
)
limit_options = _flags(
    click.option("--max-pages", metavar="N", help="Read at most this many pages in a run."),
    click.option("--max-seconds", metavar="N", help="Stop reading after this long."),
    click.option("--max-depth", metavar="N", help="Follow at most this many links from the start."),
)
setting_options = _flags(
    limit_options,
    click.option(
        "--schedule", metavar="WHEN", help="How often it is due, such as 2h, a cron line or off."
    ),
    click.option("--schedule-seconds", metavar="N", help="The same, in seconds."),
    click.option("--feed-dir", metavar="DIR", help="Where the feeds are written."),
    click.option("--complete", "render", flag_value="always", help="Render every page."),
    click.option("--pause/--resume", "paused", default=None, help="Skip it in --all and --due."),
    _list_flag("--notify", "notify", "URL", "Send changes to this apprise URL or webhook."),
    _list_flag("--match", "match", "WORD", "Notify only of changes that are about this."),
    _list_flag(
        "--when", "when", "CONDITION", "Notify only if, say, 'below 200' or 'back in stock'."
    ),
    _list_flag(
        "--accept", "accept", "STATE", "Do not count no-match, login-page or such as failing."
    ),
    include_option,
    noise_options,
)


selector_options = _flags(
    click.option("--text", metavar="VALUE", help="Watch only this value, as the page shows it."),
    click.option("--css", metavar="SELECTOR", help="The same, by CSS selector."),
    click.option("--xpath", metavar="PATH", help="The same, by XPath."),
    click.option("--regex", metavar="PATTERN", help="The same, by regular expression."),
    click.option("--jsonpath", metavar="PATH", help="The same, by JSONPath."),
    click.option("--label", metavar="NAME", help="What to call that value."),
)


def pop_target(flags: dict[str, Any], urls: Sequence[str]) -> dict[str, Any] | None:
    """Take the selector flags out of `flags`, as a target."""
    label = flags.pop("label")
    kinds = {kind: flags.pop(kind) for kind in ("text", "css", "xpath", "regex", "jsonpath")}
    given = [(kind, selector) for kind, selector in kinds.items() if selector is not None]
    if not given and label is None:
        return None
    if len(given) != 1 or len(urls) != 1 or not given[0][1].strip():
        raise UsageError(
            "For one value, give one URL and one of --text, --css, --xpath, --regex, --jsonpath."
        )
    if given[0][0] == "text":
        return {"url": urls[0], "text": given[0][1], "label": label}
    return {"url": urls[0], "selector_type": given[0][0], "selector": given[0][1], "label": label}


def settings_from(flags: dict[str, Any]) -> dict[str, Any]:
    """The settings that were given as flags."""
    given = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if value not in (None, ())
    }
    if "schedule" in given:
        # Scripts give seconds here, but nobody means "24" as seconds.
        typed_schedule(flags["schedule"], seconds_from=60)
    if "when" in given:
        from watcher.config.condition_text import typed_conditions

        given["when"] = typed_conditions("\n".join(flags["when"]))
    for assignment in given.pop("assignments", ()):
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set needs KEY=VALUE, as in --set delay=1, not {assignment!r}.")
        given[key] = value
    return given


def edits_from(config: str | None, flags: dict[str, Any]) -> list[dict[str, Any]]:
    """The settings of --config, then those of the other flags."""
    edits = [load_config(config) if config else {}, settings_from(flags)]
    return edits if any(edits) else []


def tell_dropped_values(
    old: Mapping[str, Any], new: Mapping[str, Any], flags: Mapping[str, Any], opening: str
) -> None:
    """A flag such as --exclude reads as if it adds to its list, but it replaces the list.

    `opening` has `{}` for the setting's name.
    """
    for name, given in flags.items():
        if name != "notify" and given and isinstance(given, tuple):
            kept = new.get(name, ())
            if dropped := [_as_typed(each) for each in old.get(name, ()) if each not in kept]:
                terminal.print_note(
                    f"{opening.format(name)}: {', '.join(dropped)}. "
                    "The list is replaced as a whole, so repeat the flag for each value to keep."
                )


def _as_typed(value: object) -> str:
    """Backslashes are not doubled, so that a pattern can be pasted back into a command."""
    from watcher.config.condition_text import conditions_text

    text = conditions_text([value]) if isinstance(value, Mapping) else str(value)
    return "'" + text.replace("'", "'\\''") + "'"


def format_option(choices: tuple[str, ...]) -> click.Option:
    kind = click.Choice(choices, case_sensitive=False)
    return click.Option(["--format", "fmt"], type=kind, default="text", help="Default: text.")


def format_for(output: str, choices: Iterable[str]) -> str:
    """The format that a file's ending names, or else text."""
    ending = PurePath(output).suffix[1:].lower()
    ending = {"htm": "html", "markdown": "md"}.get(ending, ending)
    return ending if ending in choices else "text"
