"""SIGKILL an import, a training, a migration and a backup at random moments, and check the store.

    python -m benchmarks.resilience.kills [--kills 5] [--postgresql]
    python -m benchmarks.resilience.kills --server --kills 200 [--postgresql]

Each task is timed once, and then killed somewhere within that time, start-up aside. A run that
ends first does not count. This does not simulate a power cut. With `--server`, a busy server is
killed instead: see `server_kills`.
"""

import argparse
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import nextstop
from benchmarks.common import table
from benchmarks.resilience.server_kills import kill_server
from nextstop.core.history.timeline import Evidence
from nextstop.simulation import simulate
from tests.support import postgres
from tests.support.stores import Rows, keeps, rows_in, write_old

OPEN = "engine = nextstop.open(home, database_url=url)"
START = "print(flush=True)"
# Most of a migration's time goes on its backup, so its steps get kills of their own.
START_AFTER_BACKUP = (
    "from nextstop.engine.storage import backup_format; write = backup_format.write; "
    f"backup_format.write = lambda *a, **k: (write(*a, **k), {START})"
)
TASKS = {
    "Import": f"{OPEN}; {START}; engine.import_files(sorted(home.parent.glob('*.csv')))",
    "Training": f"import torch; {OPEN}; {START}; engine.train(settings={{'examples': 2000}})",
    "Migration": f"import alembic.command; {START}; {OPEN}",
    "Migration, after its backup": f"{START_AFTER_BACKUP}; {OPEN}",
    "Backup": f"{OPEN}; {START}; engine.backup(home / 'backup')",
}
SCRIPT = """
import os, pathlib, sys, nextstop.engine.engine
home, url = pathlib.Path(sys.argv[1]), input() or None
{}
os._exit(0)
"""


def as_released(rows: Rows) -> Rows:
    """With the columns that earlier schemas had. Nobody here has made an edit."""
    return rows | {
        "users": [row | {"mine_from_ms": None} for row in rows["users"]],
        "visits": [row | {"mined": row["evidence"] == Evidence.FIXES} for row in rows["visits"]],
        "areas": [row | {"name": None, "hidden": False} for row in rows["areas"]],
    }


def timelines(rows: Rows) -> list[tuple]:
    places = {row["key"]: (row["lat"], row["lon"]) for row in rows["places"]}
    return sorted(
        (row["user_key"], row["time_s"], row["end_s"] or 0, places[row["place_key"]])
        for row in rows["visits"]
    )


class Trial:
    def __init__(self, folder: Path, server: postgres.Postgres | None) -> None:
        self._folder, self._server, self.home = folder, server, folder / "home"
        town = simulate(people=40, days=120)
        town.checkin_table().write_csv(folder / "checkins.csv")
        town.fix_table([town.people[0].id]).write_csv(folder / "track.csv")
        with nextstop.open(folder / "whole") as engine:
            engine.import_files(sorted(folder.glob("*.csv")))
            engine.train("popular")
            engine.backup(folder / "whole.backup")
            self.counts = counts(engine)
        self._rows = as_released(rows_in(folder / "whole"))
        write_old(folder / "undisturbed", None, "0002", self._rows)
        nextstop.open(folder / "undisturbed").close()
        self._migrated = timelines(rows_in(folder / "undisturbed"))

    @contextmanager
    def store(self, task: str) -> Iterator[str | None]:
        """As it is before the task. Yields its URL."""
        with self._server.database() if self._server else nullcontext() as url:
            if task.startswith("Migration"):
                write_old(self.home, url, "0002", self._rows)
            elif task != "Import":
                nextstop.restore(self._folder / "whole.backup", self.home, database_url=url)
            yield url
            shutil.rmtree(self.home)

    def run(self, task: str, url: str | None, kill_after_s: float | None) -> float | None:
        """How long the task took, or None if it was killed."""
        line = sys.executable, "-c", SCRIPT.format(TASKS[task]), self.home
        with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdin.write(f"{url or ''}\n".encode())
            process.stdin.flush()
            process.stdout.readline()
            started = time.perf_counter()
            if kill_after_s is not None:
                time.sleep(kill_after_s)
                process.kill()
            status = process.wait()
        if status not in (0, -signal.SIGKILL):
            sys.exit(f"{task} failed.")
        return None if status else time.perf_counter() - started

    def is_whole(self, task: str, url: str | None, before: Rows) -> bool:
        left = rows_in(self.home, url)  # which runs SQLite's own checks
        with nextstop.open(self.home, database_url=url) as engine:
            if task.startswith("Migration"):
                engine.mine()  # as the next question about each user would
            if task == "Import":
                engine.import_files(sorted(self._folder.glob("*.csv")))
                return counts(engine) == self.counts
            answers = len(engine.recommend("ada")) == 10
        # A backup is there whole or not at all, and an automatic one is always there by now.
        backups = [*self.home.glob("backup"), *self.home.glob("before-upgrade/*.backup")]
        restores = all(self._restored(path) == before for path in backups)
        if task.startswith("Migration"):
            migrated = rows_in(self.home, url)
            # The schema changes all at once. Timelines are derived afterwards, user by user.
            intact = left == before or left["alembic_version"] == migrated["alembic_version"]
            intact &= keeps(migrated, before | {"visits": [], "areas": [], "places": []})
            intact &= timelines(migrated) == self._migrated and len(backups) == 1
        else:
            intact = left == before
        return answers and restores and intact

    def _restored(self, backup: Path) -> Rows:
        nextstop.restore(backup, self.home / "restored")
        return rows_in(self.home / "restored")


def counts(engine: nextstop.Engine) -> dict[str, int]:
    status = engine.status()
    return {name: status[name] for name in ("users", "places", "visits", "fixes")}


def kill_repeatedly(trial: Trial, task: str, kills: int, chance: random.Random) -> tuple:
    with trial.store(task) as url:
        seconds = trial.run(task, url, None)
    moments, whole = [], 0
    while len(moments) < kills:
        with trial.store(task) as url:
            before, moment = rows_in(trial.home, url), chance.uniform(0, seconds)
            if trial.run(task, url, moment) is None:
                moments.append(moment)
                whole += trial.is_whole(task, url, before)
            else:
                seconds = moment
    return task, " ".join(f"{moment:.2f}" for moment in sorted(moments)), kills, whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--postgresql", action="store_true", help="on a server of its own")
    parser.add_argument("--server", action="store_true", help="kill a busy `nextstop serve`")
    asked, chance = parser.parse_args(), random.Random(0)
    with ExitStack() as stack:
        server = stack.enter_context(postgres.running()) if asked.postgresql else None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if asked.server:
            url = stack.enter_context(server.database()) if server else None
            tally = kill_server(folder, url, asked.kills, chance)
            table(["Kills", *tally], [(asked.kills, *tally.values())])
            sys.exit(tally["Left intact"] < asked.kills)
        trial = Trial(folder, server)
        print(trial.counts, flush=True)
        rows = [kill_repeatedly(trial, task, asked.kills, chance) for task in TASKS]
    table(["Task", "Killed after (s)", "Kills", "Opened whole"], rows)
    sys.exit(any(row[-1] < asked.kills for row in rows))


if __name__ == "__main__":
    main()
