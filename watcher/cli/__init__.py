"""The `watcher` command."""

import os
import signal
import sys
from typing import NoReturn

import click

from watcher.cli.group import Commands
from watcher.cli.options import db_option, is_verbose
from watcher.errors import ExitCode, WatcherError, describe_error
from watcher.report.safety import printable
from watcher.tuning import collect_garbage_rarely
from watcher.version import VERSION


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="watcher")
@db_option
def cli() -> None:
    """Tell what really changed on a website.

    \b
      watcher run https://example.edu/ --id uni    learn a site
      watcher run uni                              later: tell what changed
      watcher run https://shop.example/kettle --text '249.00' --id kettle
                                                   watch one value on a page

    `watcher COMMAND --help` explains a command.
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
