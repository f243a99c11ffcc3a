"""The walks in docs/start, run block by block as a reader would, against the output that they show.

An `sh` or `python` block is run, except that one which begins with `# NAME.py` is saved under that
name. A `text` block is what the block before it prints, and `...` in it stands for any text.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from datetime import datetime
from pathlib import Path

import pytest

from nextstop.cli import app
from tests.support.serving import serving, wait_for

START = Path(__file__).parents[1] / "docs" / "start"
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
INSTALL = ("python3 -m venv ", "pip install ")
OWN_DATA = "\n## Use your own"  # from here on, a page names files that only its reader has
PRINTED_ADDRESS = "127.0.0.1:8000"
RANDOM_ID = re.compile(r"\b[0-9a-f]{12,}\b")
NOW = datetime.fromisoformat("2025-06-02T07:30:00-05:00")


class Reader:
    """A shell and a Python session, in which the server listens on a free port."""

    def __init__(self, monkeypatch, servers):
        self.monkeypatch, self.servers = monkeypatch, servers
        self.names, self.address = {"__name__": "__main__"}, None

    def run(self, language, code):
        code = code.replace("datetime.now(", f"datetime.fromtimestamp({NOW.timestamp()}, ")
        if PRINTED_ADDRESS in code:
            assert self.address, "No server has been started."
            code = code.replace(PRINTED_ADDRESS, self.address)
        with redirect_stdout(io.StringIO()) as out:
            if file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code)
            elif language == "python":
                exec(code, self.names)
            else:
                assert language == "sh"
                for line in code.replace("\\\n", "").splitlines():
                    self.shell(line)
        return out.getvalue().replace(self.address or PRINTED_ADDRESS, PRINTED_ADDRESS)

    def shell(self, line):
        if line.startswith(INSTALL):
            return
        if captured := re.fullmatch(r"export (\w+)=\$\((.*)\)", line):
            self.monkeypatch.setenv(captured[1], self.run("sh", captured[2]).strip())
            return
        match shlex.split(line):
            case ["mkdir", folder, "&&", "cd", same] if same == folder:
                Path(folder).mkdir()
                self.monkeypatch.chdir(folder)
            case ["export", setting]:
                self.monkeypatch.setenv(*setting.split("="))
            case ["nextstop", "serve", *options]:
                home = os.environ.get("NEXTSTOP_HOME", ".")  # a --home among the options wins
                server = self.servers.enter_context(serving(home, *options))
                self.address = f"127.0.0.1:{server.port}"
                if "--sign-in" in options:
                    wait_for(lambda: "Sign-in link" in server.log.read_text())
                    with server.client() as client:
                        assert "<html" in client.get("/").text
                print(server.log.read_text())
            case ["nextstop", *words]:
                with redirect_stderr(io.StringIO()):  # the progress bar
                    assert not app(words, standalone_mode=False), line
            case ["curl", *_]:
                if not shutil.which("curl"):
                    pytest.skip("curl is not installed.")
                print(subprocess.check_output(line, shell=True, text=True, timeout=60))
            case _:
                pytest.fail(f"This test cannot run: {line}")


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """It is always `NOW`, in the server too, since the walks simulate a town up to the present."""
    monkeypatch.setattr(time, "time", NOW.timestamp)
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(f"import time\ntime.time = lambda: {NOW.timestamp()}\n")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    with ExitStack() as servers:
        yield Reader(monkeypatch, servers)


def shows(shown, printed):
    """Whether the texts agree, but for ids, the widths of columns and what `...` leaves out."""

    def plain(text):
        return " ".join(re.sub("─+", "─", RANDOM_ID.sub("ID", text)).split())

    pattern = ".*".join(re.escape(part.strip()) for part in plain(shown).split("..."))
    return re.fullmatch(pattern, plain(printed)) is not None


@pytest.mark.parametrize("walk", ["your-own-history", "add-to-an-app", "compare-a-model"])
def test_walk(walk, reader):
    steps, heading, _ = (START / f"{walk}.md").read_text(encoding="utf-8").partition(OWN_DATA)
    assert heading
    printed = ""
    for language, text in FENCED.findall(steps):
        if language == "text":
            assert shows(text, printed), f"The page shows:\n{text}\nThe step printed:\n{printed}"
            printed = ""
        else:
            assert not printed, f"The page does not show:\n{printed}"
            printed = reader.run(language, text)
    assert not printed, f"The page does not show:\n{printed}"
