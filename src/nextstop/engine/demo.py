"""A simulated town to try things on."""

import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from nextstop.core.errors import InputError
from nextstop.engine.context import EngineContext
from nextstop.engine.storage import data_folder
from nextstop.engine.storage.folder_use import FolderUse
from nextstop.simulation import Town, simulate
from nextstop.store.accounts import users
from nextstop.store.counts import brought
from nextstop.store.ingest import imports

MARKER = "simulated-demo"
FILES = {
    "places": "places.csv",
    "check_ins": "checkins.csv",
    "fixes": "track.csv",
    "friends": "friends.csv",
}


def write_town(folder: Path) -> tuple[Town, list[Path], Path]:
    """Simulate a town up to today, and write its files into a folder emptied of the last demo.

    Returns the town, its places and check-ins, and its first person's GPS track. Its friendships
    are in `FILES["friends"]`.
    """
    town = simulate(people=40, days=112, until=datetime.now(UTC), companions=True)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if not _is_only_a_demo(folder, town):
            raise InputError(
                f"{folder} holds something other than a demo, so it was left alone. "
                "Give another --home, or delete that folder yourself."
            )
        with closing(FolderUse(folder, alone=True)):
            shutil.rmtree(folder.resolve())
    folder.resolve().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / MARKER).touch()
    places, check_ins, track, friends = (folder / name for name in FILES.values())
    town.place_table().write_csv(places)
    town.checkin_table().write_csv(check_ins)
    town.fix_table([town.people[0].id]).write_csv(track)
    town.friend_table().write_csv(friends)
    return town, [places, check_ins], track


def _is_only_a_demo(folder: Path, town: Town) -> bool:
    """Whether the folder and its store hold nothing that the demo did not bring."""
    if not (folder / MARKER).exists() or data_folder.foreign(folder) - {MARKER, *FILES.values()}:
        return False
    if not data_folder.holds_store(folder):
        return True
    with closing(EngineContext(folder, None)) as context, context.database.read() as connection:
        return (
            set(users.listed(connection, None, 0)) <= {person.id for person in town.people}
            and {each.name for each in imports.listed(connection)} <= set(FILES.values())
            and all(n <= _rows(folder, kind) for kind, n in brought(connection).items())
        )


def _rows(folder: Path, kind: str) -> int:
    try:
        return pl.read_csv(folder / FILES[kind], infer_schema=False).height
    except (KeyError, OSError, pl.exceptions.PolarsError):
        return 0
