"""Text for the user's shell and crontab."""

import click
from click.shell_completion import get_completion_class

from watcher.api import cron
from watcher.cli import options, terminal


@click.command("cron-line")
def cron_line_command() -> None:
    """Print the crontab line that runs whatever is due.

    Add it with `crontab -e`. It has the paths of this installation and of the store.
    """
    terminal.emit_lines([cron.cron_line(db=options.db_to_fill())])
    if note := cron.variables_note(db=options.db_to_fill()):
        terminal.print_note(note)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a script for your shell's Tab key.

    It completes commands, options and the ids of watches.

    \b
    bash:  watcher completion bash >> ~/.bashrc
    zsh:   watcher completion zsh >> ~/.zshrc
    fish:  watcher completion fish > ~/.config/fish/completions/watcher.fish
    """
    completion = get_completion_class(shell)
    assert completion
    script = completion(context.find_root().command, {}, "watcher", "_WATCHER_COMPLETE").source()
    terminal.emit_lines([script])
