"""Running the command line in this process."""

import json
import sys
from typing import NamedTuple

import pytest

from nextstop.cli import main


class Outcome(NamedTuple):
    code: int | str
    out: str
    err: str

    def json(self):
        assert self.code == 0
        return json.loads(self.out)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command line. For a refusal, `code` is the message that Python prints on exit."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nextstop", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
