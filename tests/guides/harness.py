"""Runs the `console` blocks of a guide in docs/guides, and compares their output."""

import json
import re
import shlex

from tests.support.checkout import ROOT

_BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_VARYING = {
    r"\d{4}-\d\d-\d\dT[\d:]+Z": "TIME",
    r"\bid [0-9a-f]+\)": "id ID)",
    r"\b[0-9a-f]{12}\b|(?<=\(hidden\)-)\w+": "HASH",
    # A table's columns are as wide as the addresses in them.
    r"(?<=\S) {2,}": "  ",
}


def _steady(text):
    for pattern, mark in _VARYING.items():
        text = re.sub(pattern, mark, text)
    return text.strip().splitlines()


class Guide:
    """`swaps` maps each example address to what stands in for it, such as a loopback server.

    Call `run_block` for each block in turn, and edit the servers in between as the guide says.
    A line `...` in a command's output stands for all the rest of it.
    """

    def __init__(self, name, watcher, swaps):
        self.text = (ROOT / "docs" / "guides" / name).read_text(encoding="utf-8")
        self.blocks = _BLOCK.findall(self.text)
        """Those that have not been run."""
        self._watcher, self._swaps = watcher, swaps

    def as_written(self, text):
        for example, real in self._swaps.items():
            text = text.replace(real, example)
        return text

    def as_run(self, text):
        for example, real in self._swaps.items():
            text = text.replace(example, real)
        return text

    def listing(self, language):
        """The first fenced block in that language."""
        return self.text.partition(f"```{language}\n")[2].partition("\n```")[0]

    def save(self, language, name):
        (self._watcher.folder / name).write_text(self.as_run(self.listing(language)))

    def pushed(self, hook):
        """The messages that an ntfy receiver got since the last call."""
        hits, hook.hits = hook.hits, []
        messages = (json.loads(hit.body) for hit in hits)
        return [self.as_written(f"{each['title']}\n{each['message']}") for each in messages]

    def run_block(self, exit_code=0, in_any_order=False):
        block = self.blocks.pop(0).replace("\\\n", "")
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, output = step.partition("\n")
            program, *arguments = shlex.split(self.as_run(command))
            done = self._watcher(*arguments, program=program)
            assert done.code == exit_code, done
            printed, expected = _steady(self.as_written(done.out + done.err)), _steady(output)
            if expected[-1:] == ["..."]:
                printed[len(expected) - 1 :] = ["..."]
            if in_any_order:
                printed, expected = sorted(printed), sorted(expected)
            assert printed == expected, f"$ {command}\n{self.as_written(done.out + done.err)}"
