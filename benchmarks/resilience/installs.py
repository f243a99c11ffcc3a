"""Install the last commit as a user would, and open what the released commit stored.

    python -m benchmarks.resilience.installs CHECKINS FIXES

It installs from a built wheel and from a local git URL, each into a new environment outside the
checkout, with no extras and no lock file. Each runs the demo, and Chromium opens every screen of
its app. Each then opens a folder and restores a backup that the released commit made from the two
files, of which FIXES is a table with a user column. It needs PyPI and npm, and fails at any fault.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks import released
from tests.support.browser import PATIENCE_MS, SCREENS, App
from tests.support.serving import wait_for
from tests.web.conftest import QUIET

MAKE = """
import sys, nextstop
with nextstop.open("released") as engine:
    engine.import_file(sys.argv[1])
    engine.import_file(sys.argv[2])
    user = engine.access.users()[-1]
    first, second = engine.areas(user)[:2]
    engine.edit_area(user, first.id, name="Mine")
    engine.edit_area(user, second.id, hidden=True)
    engine.train("item-cf")
    print(engine.access.issue("user", user)[1])
    engine.backup("released.backup")
"""
DESCRIBE = """
import json, sys, nextstop
with nextstop.open(sys.argv[1]) as engine:
    if hasattr(engine, "as_user"):
        access, visits, fixes = engine._context.access, engine.visits, engine.fixes
    else:
        access, always = engine.access, (0, 2**32, 2**31)
        visits = lambda user: engine.history.visits(user, *always)
        fixes = lambda user: engine.days.fixes(user, *always)
    users = access.users()
    areas = [x for x in engine.areas(users[-1]) if x.hidden or x.name == "Mine"]
    assert len(engine.recommend(users[0])) == 10
    print(json.dumps({
        "users": users,
        "visits": [
            (user, x.id, str(x.time), str(x.end), x.mined or x.place_id)
            for user in users for x in visits(user)
        ],
        "fixes": [
            (str(x.time), x.lat, x.lon) for user in users
            for x in fixes(user)
        ],
        "stays": [(str(x.start), str(x.end)) for x in engine.stays(users[-1])],
        "edited areas": sorted((x.id, x.hidden or x.name) for x in areas),
        "token": access.check(sys.argv[2]).user,
        "model": engine.status()["model"],
    }))
"""
PLAIN = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "NEXTSTOP_"))}


def run(*line: object, env: dict[str, str] = PLAIN) -> str:
    return subprocess.check_output(list(map(str, line)), env=env, text=True).strip()


def open_every_screen(line: list[str], log: Path) -> None:
    with log.open("wb") as out:
        server = subprocess.Popen(line, stdout=out, stderr=out, env=PLAIN)
    try:
        link = wait_for(lambda: re.search(r"(http\S+)/#sign-in=\S+\s", log.read_text()), 300)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET
            )
            expect.set_options(timeout=PATIENCE_MS)
            app = App(browser.new_context(), link[1], None)
            app.page.goto(link[0].strip())
            expect(app.suggested.first).to_be_visible()
            for screen in SCREENS:
                app.open(screen)
            app.check()
    finally:
        server.terminate()
        server.wait(60)


def check(name: str, source: object, secret: str, stored: dict) -> None:
    run(sys.executable, "-m", "venv", name)
    python, program = (Path(name, "bin", x).absolute() for x in ("python", "nextstop"))
    run(python, "-m", "pip", "install", "--quiet", source)
    said = run(program, "demo", "--home", f"{name}-data")
    _, *arguments = said.splitlines()[-1].split()  # the command that opens the app
    open_every_screen([str(program), *arguments, "--port", "0"], Path(f"{name}.log"))
    print(f"From a {name}: the demo ran, and {len(SCREENS)} screens opened with no error.")
    shutil.copytree("released", f"{name}-folder")
    run(program, "restore", "released.backup", "--home", f"{name}-backup")
    for kind in "folder", "backup":
        found = json.loads(run(python, "-c", DESCRIBE, f"{name}-{kind}", secret))
        if differing := [key for key in stored if found[key] != stored[key]]:
            sys.exit(f"The released {kind} differs in its {', '.join(differing)}.")
        print(f"From a {name}: the released {kind} opened whole.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, type=lambda name: Path(name).resolve())
    files, old = parser.parse_args().files, released.environment(True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        secret = run(sys.executable, "-c", MAKE, *files, env=old)
        stored = json.loads(run(sys.executable, "-c", DESCRIBE, "released", secret, env=old))
        counts = (f"{len(x):,} {key}" for key, x in stored.items() if isinstance(x, list))
        print(f"The released commit stored {', '.join(counts)}, a token and a model.", flush=True)
        run("git", "clone", "--quiet", released.ROOT, "clone")
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "./clone")
        shutil.rmtree("clone")
        check("wheel", next(Path().glob("*.whl")), secret, stored)
        commit = run("git", "-C", released.ROOT, "rev-parse", "HEAD")
        check("git-url", f"git+{released.ROOT.as_uri()}@{commit}", secret, stored)


if __name__ == "__main__":
    main()
