"""A simulated town to try things on."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from nextstop.core.errors import InputError
from nextstop.simulation import Town, simulate

MARKER = "simulated-demo"


def write_town(folder: Path) -> tuple[Town, list[Path], Path]:
    """Simulate a town up to today, and write its files into a folder emptied of the last demo.

    Returns the town, its places and check-ins, and its first person's GPS track.
    """
    if folder.exists() and any(folder.iterdir()):
        if not (folder / MARKER).exists():
            raise InputError(f"{folder} holds something other than a demo, so it was left alone.")
        shutil.rmtree(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / MARKER).touch()
    town = simulate(people=40, days=112, until=datetime.now(UTC))
    files = [folder / "places.csv", folder / "checkins.csv"]
    town.place_table().write_csv(files[0])
    town.checkin_table().write_csv(files[1])
    town.fix_table([town.people[0].id]).write_csv(folder / "track.csv")
    return town, files, folder / "track.csv"
