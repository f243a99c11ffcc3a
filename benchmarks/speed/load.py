"""A real server under load on loopback: recommendations, fixes, an import and a retraining.

python -m benchmarks.speed.load CHECKINS [--seconds 20]
python -m benchmarks.speed.load --home FOLDER    # imported and trained already; a copy is used
"""

import argparse
import itertools
import json
import random
import re
import shutil
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote

import nextstop
from benchmarks.common import command, table
from benchmarks.speed.traffic import Request, drive
from nextstop.core.records.places import Place
from tests.support.serving import serving

START_S = 1_700_000_000
FIXES_PER_BATCH = 200  # as Overland sends by default
UNLIMITED = "--rate-limit", 10**6
HEADERS = "Load", "Requests", "Failed", "A second", "p50 ms", "p99 ms", "Slowest ms"


def questions(users: list[str]) -> Iterator[Request]:
    chance = random.Random(0)
    while True:
        yield f"/v1/users/{quote(chance.choice(users), safe='')}/recommendations", b'{"n": 10}'


def fix_batches(spot: Place) -> Iterator[Request]:
    """Twenty phones in turn, each with a new fix for every five seconds."""
    for start_s in itertools.count(START_S, 5 * FIXES_PER_BATCH):
        times = (datetime.fromtimestamp(start_s + 5 * i, UTC) for i in range(FIXES_PER_BATCH))
        where = {"lat": spot.lat + start_s // 7200 % 5 / 100, "lon": spot.lon, "accuracy_m": 10}
        body = json.dumps([{"time": time.isoformat(), **where} for time in times]).encode()
        yield from ((f"/v1/users/phone-{phone}/fixes", body) for phone in range(20))


def mixed(asking: Iterator[Request], fixes: Iterator[Request], spot: Place) -> Iterator[Request]:
    """Eight questions, a batch of fixes and a check-in."""
    for time_s in itertools.count(START_S, 3600):
        visit = {"place_id": spot.id, "time": datetime.fromtimestamp(time_s, UTC).isoformat()}
        yield from itertools.islice(asking, 8)
        yield next(fixes)
        yield "/v1/users/regular/visits", json.dumps([visit]).encode()


def large_file(places: list[Place], rows: int) -> bytes:
    chance, lines = random.Random(0), ["user,place,time,lat,lon"]
    for row in range(rows):
        place = chance.choice(places)
        time_s = START_S + 60 * row
        lines.append(f"new-{chance.randrange(1000)},{place.id},{time_s},{place.lat},{place.lon}")
    return "\n".join(lines).encode()


def measure(home: Path, asked: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    with nextstop.open(home) as engine:
        secret, asking = (
            engine._context.access.issue("operator")[1],
            questions(engine._context.access.users()),
        )
        places = engine.search_places(n=1000)
    fixes = fix_batches(places[0])
    everything = mixed(asking, fixes, places[0])

    with serving(home, *UNLIMITED, "--retrain-every", 0) as server, server.client(secret) as client:
        load = partial(drive, server.port, secret)
        for connections in (1, 4, 8):
            result = load(asking, connections, asked.seconds)
            yield f"Recommendations, {connections} at a time", *result.cells()
        result = load(fixes, 4, asked.seconds)
        yield f"Fixes, in batches of {FIXES_PER_BATCH}", *result.cells(FIXES_PER_BATCH)

        job = client.post("/v1/imports", content=large_file(places, asked.rows)).json()

        def imported() -> str | None:
            state = client.get(f"/v1/imports/{job['id']}").json()["state"]
            return state if state in ("done", "failed") else None

        result = load(everything, 4, asked.patience, imported, pause_s=0.03)
        outcome = f"{imported() or 'unfinished'} after {result.seconds:.0f} s"
        yield f"Mixed, while importing {asked.rows:,} rows ({outcome})", *result.cells()

    # The import has added enough visits for this server to start retraining at once.
    with serving(home, *UNLIMITED, "--retrain-every", 1) as server, server.client(secret) as client:

        def retrained() -> str | None:
            found = re.search(r'retrains_total\{outcome="(\w+)"', client.get("/metrics").text)
            return found and found[1]

        # Going on for a moment after it ends takes in the swap of the model.
        looks = itertools.accumulate(bool(retrained()) for _ in itertools.count())
        result = drive(
            server.port, secret, everything, 4, asked.patience, lambda: next(looks) > 4, 0.03
        )
        outcome = f"{retrained() or 'unfinished'} after {result.seconds:.0f} s"
        yield f"Mixed, while retraining ({outcome})", *result.cells()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--home", type=Path, help="a prepared data folder, used instead of FILE")
    parser.add_argument("--seconds", type=float, default=20, help="for each timed load")
    parser.add_argument("--rows", type=int, default=200_000, help="in the large import")
    parser.add_argument("--patience", type=float, default=900, help="for the import or retraining")
    asked = parser.parse_args()
    if not (asked.file or asked.home):
        parser.error("give a file of check-ins, or --home")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        if asked.home:
            shutil.copytree(asked.home, home)
        else:
            command("import", asked.file, "--home", home)
            command("train", "--home", home)
        table(HEADERS, measure(home, asked))


if __name__ == "__main__":
    main()
