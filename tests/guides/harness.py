"""Runs the `console` blocks of a guide in docs/guides, and compares their output."""

import re
import shlex

from tests.support.checkout import ROOT

_BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_VARYING = {
    r"\d{4}-\d\d-\d\dT[\d:]+Z": "TIME",
    r"\(id [0-9a-f]+\)": "(id ID)",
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

    def run_block(self, exit_code=0):
        block = self.blocks.pop(0).replace("\\\n", "")
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, output = step.partition("\n")
            for example, real in self._swaps.items():
                command = command.replace(example, real)
            program, *arguments = shlex.split(command)
            done = self._watcher(*arguments, program=program)
            assert done.code == exit_code, done
            printed, expected = _steady(self.as_written(done.out + done.err)), _steady(output)
            if expected[-1:] == ["..."]:
                printed[len(expected) - 1 :] = ["..."]
            assert printed == expected, f"$ {command}\n{self.as_written(done.out + done.err)}"
