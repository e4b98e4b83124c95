"""Runs `palmlock` in this process, as its console script does."""

import gc
import json
import sys
from dataclasses import dataclass

import click
import pytest

from palmlock.fronts.cli.main import app, main


def leaves(command=app, words=()):
    """Every command that can be run, after the words that name it."""
    if not isinstance(command, click.Group):
        yield " ".join(words), command
        return
    for word in command.list_commands(None):
        yield from leaves(command.get_command(None, word), (*words, word))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, cause):
        """Exit 2, with one line that names the cause."""
        assert (self.code, self.err.count("\n"), self.out) == (2, 1, ""), self
        assert cause in self.err
        return True


@pytest.fixture
def palmlock(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["palmlock", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    thresholds = gc.get_threshold()
    yield run
    gc.set_threshold(*thresholds)
