"""How fast events are stored, and what a user's events add to their answers. They are simulated.

python -m benchmarks.speed.events CHECKINS [--database-url URL]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from fastapi.testclient import TestClient

import nextstop
from benchmarks.common import table
from nextstop.server.app import create_app
from nextstop.server.settings import Settings

BATCH, BATCHES, ASKS = 10_000, 5, 300
KINDS = {"shown": 0.6, "view": 0.2, "click": 0.17, "booking": 0.01, "like": 0.02}


class Events:
    def __init__(self, places: Sequence[str]) -> None:
        self._places, self._rng, self._made = places, np.random.default_rng(0), 0

    def of(self, users: Sequence[str], count: int = BATCH) -> list[dict[str, Any]]:
        rng, now, first = self._rng, datetime.now(UTC), self._made
        self._made += count
        kinds = rng.choice(list(KINDS), count, p=list(KINDS.values())).tolist()
        return [
            {"user": users[user], "place_id": self._places[place], "kind": kinds[i]}
            | {"time": (now - timedelta(seconds=age_s)), "client_id": f"e{first + i}"}
            for i, (user, place, age_s) in enumerate(
                rng.integers(0, (len(users), len(self._places), 5_000_000), (count, 3)).tolist()
            )
        ]


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def storing(engine: nextstop.Engine, events: Events, folder: Path) -> list[tuple[str, str]]:
    users = engine.users()[1:1001]
    client = TestClient(create_app(engine, Settings(requests_per_s=1e6)))
    client.headers["Authorization"] = f"Bearer {engine.add_key('operator').secret}"

    def by_http(batch: list[dict[str, Any]]) -> Callable[[], object]:
        body = pl.DataFrame(batch).with_columns(pl.col("time").dt.to_string("%+")).write_json()
        return lambda: client.post("/v1/events", content=body).raise_for_status()

    def as_table(batch: list[dict[str, Any]]) -> Callable[[], object]:
        frame = pl.DataFrame(batch).rename({"kind": "event", "client_id": "event_id"})
        frame.write_csv(path := folder / "events.csv")
        return partial(engine.import_file, path)

    doors = {"Library": lambda x: partial(engine.add_events_of_many, x), "HTTP": by_http}
    return [
        (
            name,
            f"{BATCH / np.median([seconds(door(events.of(users))) for _ in range(BATCHES)]):,.0f}",
        )
        for name, door in (doors | {"CSV file": as_table}).items()
    ]


def answering(engine: nextstop.Engine, events: Events) -> list[tuple[str, float, float, str]]:
    """Two users have the same visits, and are asked for in turn."""
    visits = [{"place_id": x.place_id, "time": x.time} for x in engine.visits(engine.users()[0])]
    engine.add_visits_of_many([x | {"user": user} for x in visits for user in ("plain", "busy")])
    engine.add_events_of_many([x for x in events.of(["busy"], BATCH) if x["kind"] != "like"])
    engine.add_events_of_many([x | {"kind": "view"} for x in events.of(["busy"], BATCH // 40)])

    def pair(ask: Callable[[str], object], writes: bool) -> list[float]:
        times = []
        for user in ["plain", "busy"] * ASKS:
            if writes:
                writer = user if user == "busy" else "stranger"
                engine.add_events_of_many([events.of([writer], 1)[0] | {"kind": "click"}])
            times.append(seconds(partial(ask, user)))
        return list(1000 * np.median(np.reshape(times, (-1, 2)), axis=0))

    cases = {
        "`discover`": pair(engine.discover, False),
        "`recommend`": pair(engine.recommend, False),
        "`discover`, just after an event": pair(engine.discover, True),
    }
    return [(name, plain, busy, f"{busy / plain:.2f}") for name, (plain, busy) in cases.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkins", type=Path)
    parser.add_argument("--database-url")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        nextstop.open(Path(folder, "home"), database_url=given.database_url) as engine,
    ):
        engine.import_file(given.checkins)
        first = engine.visits(engine.users()[0])[0]
        events = Events([x.id for x in engine.sample_places((first.lat, first.lon), 50)])
        table(["Call", "No events, ms", "10,000, ms", "Times"], answering(engine, events))
        table(["Batches of 10,000", "Events a second"], storing(engine, events, Path(folder)))


if __name__ == "__main__":
    main()
