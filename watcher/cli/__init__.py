"""The `watcher` command."""

import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from watcher.cli.options import db_option, is_verbose, verbose_option
from watcher.errors import ExitCode, WatcherError, describe_error
from watcher.report.safety import printable
from watcher.tuning import collect_garbage_rarely
from watcher.version import VERSION

# A command's module is imported when it is used, so that each starts quickly.
_COMMANDS = {
    "create": "editing",
    "run": "run",
    "changes": "changes",
    "review": "review",
    "diff": "diffs",
    "compare": "sites",
    "pages": "changes",
    "list": "watches",
    "show": "watches",
    "status": "watches",
    "log": "watches",
    "failed-steps": "failed_steps",
    "edit": "editing",
    "rename": "editing",
    "retry-login": "editing",
    "delete": "editing",
    "explain": "auditing",
    "preview": "auditing",
    "replay": "auditing",
    "ignore": "auditing",
    "search": "history",
    "history": "history",
    "values": "values",
    "export": "archive",
    "backup": "archive",
    "import": "archive",
    "prune": "archive",
    "seal": "proofs",
    "prove": "proofs",
    "verify": "proofs",
    "web": "web",
    "mcp": "mcp",
    "dispatch": "dispatch",
    "check-sharing": "run",
    "notify": "notify",
    "digest": "digests",
    "proof-worker": "proofs",
}
_ALIASES = {"add-site": "create"}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in _COMMANDS:
            return None
        module = import_module(f"watcher.cli.{_COMMANDS[name]}")
        command: click.Command = getattr(module, f"{name.replace('-', '_')}_command")
        if not any(parameter.name == "db" for parameter in command.params):
            db_option(verbose_option(command))
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="watcher")
@db_option
def cli() -> None:
    """Tell what really changed on a website.

    Start with `watcher run https://example.edu/`, and run it again later.
    """


def main() -> None:
    collect_garbage_rarely()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = cli.main(prog_name="watcher", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(ExitCode.USAGE)
    except click.ClickException as error:
        _fail(error.format_message(), ExitCode.USAGE)
    except WatcherError as error:
        _fail(str(error), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("Cancelled.", ExitCode.FAILED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(ExitCode.OK)
    except Exception as error:
        if is_verbose():
            import traceback

            traceback.print_exc()
        _fail(describe_error(error), ExitCode.FAILED)
    sys.exit(code or ExitCode.OK)


def _fail(message: str, code: ExitCode) -> NoReturn:
    click.echo(printable(message), err=True)
    sys.exit(code)
