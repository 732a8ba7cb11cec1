"""The list of commands: how it is shown, and what is suggested for a word that is not in it."""

import shlex
from difflib import get_close_matches
from importlib import import_module

import click

from watcher.cli.options import db_option, verbose_option
from watcher.errors import UsageError

# Each command with its module, which is imported when it is used, so that each starts quickly.
_TASKS = {
    "Watch a site": {
        "run": "run",
        "create": "editing",
        "edit": "editing",
        "list": "watches",
        "show": "watches",
        "rename": "editing",
        "delete": "editing",
    },
    "See what changed": {
        "changes": "changes",
        "review": "review",
        "pages": "changes",
        "diff": "diffs",
        "history": "history",
        "search": "history",
        "values": "values",
        "compare": "sites",
    },
    "Quieten noise": {
        "explain": "auditing",
        "ignore": "auditing",
        "preview": "auditing",
        "replay": "auditing",
    },
    "Find out what is wrong": {
        "status": "watches",
        "log": "watches",
        "failed-steps": "failed_steps",
        "retry-login": "editing",
    },
    "Run by itself, and be told": {
        "web": "web",
        "cron-line": "shell",
        "notify": "notify",
        "digest": "digests",
        "dispatch": "dispatch",
        "check-sharing": "run",
    },
    "Move and keep data": {
        "import": "archive",
        "export": "archive",
        "backup": "archive",
        "prune": "archive",
    },
    "Prove what a page said": {
        "prove": "proofs",
        "verify": "proofs",
        "seal": "proofs",
        "proof-worker": "proofs",
    },
    "Use it from other programs": {"mcp": "mcp", "completion": "shell"},
}
_MODULES = {name: module for task in _TASKS.values() for name, module in task.items()}
_ALIASES = {"add-site": "create"}

# What other tools call them. Each suggestion takes the argument that was typed, if it has a place.
_SUGGESTIONS = {
    "add new": ("create {URL}", "run {URL}"),
    "watch monitor track crawl": ("run {URL}",),
    "check recheck update fetch": ("run {ID}", "status"),
    "ls watches": ("list",),
    "rm remove del": ("delete {ID}",),
    "mv": ("rename {ID} NEW_ID",),
    "pause stop disable": ("edit {ID} --pause",),
    "resume unpause enable": ("edit {ID} --resume",),
    "schedule": ("edit {ID} --schedule 1d", "cron-line"),
    "set config": ("edit {ID} --set KEY=VALUE",),
    "info": ("show {ID}",),
    "find grep": ("search {WORD}",),
    "serve server start ui": ("web",),
    "restore": ("import {FILE}",),
    "version": ("--version",),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        return _load(name) if name in _MODULES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        if ctx.resilient_parsing or word.startswith("-") or self.get_command(ctx, word):
            return super().resolve_command(ctx, args)
        if any(sign in word for sign in "./"):
            raise UsageError(f"That needs a command; try `watcher run {_as_typed(word)}`.")
        tries = " or ".join(f"`watcher {each}`" for each in _suggestions(word, args[1:2]))
        raise UsageError(f"There is no command {word[:40]!r}; try {tries}.")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for task, names in _TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(name.ljust(width), _load(name).get_short_help_str(200)) for name in names]
                )


def _load(name: str) -> click.Command:
    module = import_module(f"watcher.cli.{_MODULES[name]}")
    command: click.Command = getattr(module, f"{name.replace('-', '_')}_command")
    if not any(parameter.name == "db" for parameter in command.params):
        db_option(verbose_option(command))
    return command


def _suggestions(word: str, following: list[str]) -> list[str]:
    argument = next((each for each in following if not each.startswith("-")), None)
    word = word.lower()
    if word == "help":
        return [f"{argument} --help" if argument in _MODULES else "--help"]
    for words, commands in _SUGGESTIONS.items():
        if word in words.split():
            places = ("URL", "ID", "WORD", "FILE")
            given = {place: _as_typed(argument) if argument else place for place in places}
            return [command.format_map(given) for command in commands]
    return get_close_matches(word, _MODULES, n=2, cutoff=0.7) or ["--help"]


def _as_typed(argument: str) -> str:
    """An address may hold a password, which is not repeated."""
    return "URL" if any(sign in argument for sign in "@?") else shlex.quote(argument)
