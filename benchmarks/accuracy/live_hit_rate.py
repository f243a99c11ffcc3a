"""The server's live hit rate beside `evaluate`'s, on the same visits.

    python -m benchmarks.accuracy.live_hit_rate CHECK_INS [--processes N] [--keep FOLDER]

The first nine tenths of the file are imported. The last tenth is then posted in time order to a
server on loopback, a visit at a time, and every tenth request is sent twice.
"""

import argparse
import tempfile
import time
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

import nextstop
from benchmarks.common import table
from tests.support.serving import serving

MODELS = {"in_use": "built-in", "in_use_earlier": "built-in", "counting": "counting"}
SETTLE_S = 15  # longer than a round of scoring and the pause after it


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--per-s", type=float, default=30, help="Visits to post in a second.")
    parser.add_argument("--keep", type=Path, help="A new data folder, to look at its page later.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as whole, nextstop.open(whole) as engine:
        engine.import_file(options.file)
        world = engine._context.snapshot()
    visits = world.visits[world.in_time_order()][["user", "place", "time_s"]].tolist()
    rows = [
        (world.users[user], world.places.ids[place], datetime.fromtimestamp(time_s, UTC))
        for user, place, time_s in visits
    ]
    cut = round(len(rows) * 0.9)
    folder = nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    with folder as home, nextstop.open(home) as engine:
        places = [world.places[row] for row in range(len(world.places))]
        fields = "id", "lat", "lon", "name", "category", "private"
        engine.import_frame(pl.DataFrame({x: [getattr(p, x) for p in places] for x in fields}))
        engine.import_frame(pl.DataFrame(rows[:cut], ["user", "place", "time"], orient="row"))
        operator, monitor = (
            engine._context.access.issue(kind)[1] for kind in ("operator", "monitor")
        )
        with serving(Path(home), "--retrain-every", 0, "--processes", options.processes) as server:
            started = time.monotonic()
            for number, (user, place, when) in enumerate(rows[cut:]):
                time.sleep(max(0, started + number / options.per_s - time.monotonic()))
                body = [{"place_id": place, "time": when.isoformat()}]
                with server.client(operator) as client:  # a new connection, to any process
                    for _ in range(1 if number % 10 else 2):
                        client.post(f"/v1/users/{user}/visits", json=body).raise_for_status()
            scored, live = -1, {"scored": 0}
            while live["scored"] > scored:
                time.sleep(SETTLE_S)
                with server.client(monitor) as client:
                    reply = client.get("/v1/monitoring").raise_for_status()
                scored, live = live["scored"], reply.json()["total"]
    offline = nextstop.evaluate(options.file, models=["built-in", "counting"])
    print(f"Posted {len(rows) - cut:,}. The server counted {live['visits']:,} as new,", end=" ")
    print(f"scored {live['scored']:,}, and left out {live['unscored']}.")
    print(f"`evaluate` scored {offline['counting']['targets']:,}.")

    def compared(key: str, rate: dict) -> tuple:
        measure, found = f"acc@{rate['within']}", offline[MODELS[key]]
        both = rate[key].values(), (found[measure], *found["intervals"][measure])
        return key, rate["within"], *("{:.3f} ({:.3f}-{:.3f})".format(*x) for x in both)

    table(
        ["List", "Within", "Live", "`evaluate`"],
        (compared(key, rate) for key in MODELS for rate in live["hit_rates"]),
    )


if __name__ == "__main__":
    main()
