"""The CPU time of a warm `discover`, store read and reasons included, beside the released commit's.

    python -m benchmarks.speed.discover CHECKINS [CATALOGUE]

The two versions' processes take turns, as in `latency`. Tuning does not change the time.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import table
from benchmarks.speed.latency import AT_A_TURN, answering, run
from nextstop.engine.models.research import load_experiment

TURNS = 6


def rows(files: list[Path], folder: Path) -> Iterator[list[str]]:
    world, homes = load_experiment(files).world, {True: folder / "released", False: folder / "new"}
    for is_released, home in homes.items():
        run(is_released, "import", *files, "--home", home)
    rng, names = np.random.default_rng(0), world.users.names

    def near(visit: np.void) -> dict:
        return {"near": (world.places.position(visit["place"]) + rng.normal(0, 0.002, 2)).tolist()}

    requests = {
        "around the user's places": lambda _: {},
        "from a new position": near,
        "food near a position": lambda visit: near(visit) | {"kinds": ["food"]},
    }
    with answering(homes, "process_time") as timed:
        for request, more in requests.items():
            times: dict[bool, list[float]] = {True: [], False: []}
            for turn in range(TURNS + 1):  # the first warms up
                visits = rng.choice(world.visits, AT_A_TURN)  # so active users ask more often
                asked = [("discover", names[x["user"]], more(x)) for x in visits]
                for is_released, own in times.items():
                    own += timed(is_released, asked)[: None if turn else 0]
            old, new = (1000 * np.median(x) for x in times.values())
            yield [request, f"{old:.2f}", f"{new:.2f}", f"{new / old:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        headers = ["Request", "Released, median ms", "This commit", "Times as long"]
        table(headers, rows(parser.parse_args().files, Path(scratch)))
