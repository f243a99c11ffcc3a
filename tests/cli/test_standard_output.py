"""A standard output that cannot be written gives one plain line, whichever way a command prints."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.lives import commuter, write_csv

FULL = Path("/dev/full")
# Bytes, JSON, a table, a line, and what the parser prints.
COMMANDS = (
    "export ann",
    "status --json",
    "visits ann",
    "tokens add --user ann",
    "--version",
    "--help",
)


@pytest.fixture(autouse=True)
def stored(engine, tmp_path, monkeypatch):
    engine.import_file(write_csv(tmp_path / "track.csv", commuter(1)), user="ann")
    monkeypatch.setenv("NEXTSTOP_HOME", str(engine.home))


def endings(run, monkeypatch, open_stdout):
    """Each command's exit, with `sys.stdout` as Python would have set it."""
    found = set()
    for command in COMMANDS:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream := open_stdout())
            patch.setattr(sys, "__stdout__", stream)
            found.add(run(*command.split()).code)
        if stream:
            stream.close()
    return found


@pytest.mark.skipif(not FULL.exists(), reason="There is no device that is always full.")
def test_a_full_disk(run, monkeypatch):
    message = "Error: Cannot write to standard output: No space left on device."
    assert endings(run, monkeypatch, lambda: FULL.open("w")) == {message}
    with FULL.open("w") as full:  # nothing more fails as Python exits
        line = [sys.executable, "-m", "nextstop", "--version"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, message + "\n")


def test_a_closed_output(run, monkeypatch):
    message = "Error: Cannot write to standard output: it is closed."
    assert endings(run, monkeypatch, lambda: None) == {message}


def test_a_reader_that_has_left_gets_no_message(run, monkeypatch):
    def deserted_pipe():
        reading, writing = os.pipe()
        os.close(reading)
        return os.fdopen(writing, "w")

    assert endings(run, monkeypatch, deserted_pipe) == {1}
