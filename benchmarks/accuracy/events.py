"""What clicks teach `discover`, and how often an experiment names a winner. All is simulated.

python -m benchmarks.accuracy.events [--seed N]
"""

import argparse
import tempfile
from datetime import UTC, datetime

import numpy as np

import nextstop
from benchmarks.common import table
from nextstop.engine.guide.comparison import compare, totals_of

CENTRE, NOW = (60.17, 24.94), datetime(2026, 6, 3, 10, tzinfo=UTC)
CUISINES = "pizza burger sushi kebab indian thai mexican greek korean vietnamese".split()  # noqa: SIM905
OTHERS = "Museum,Art Gallery,Park,Pub,Wine Bar,Bookstore,Cinema,Climbing Gym,Bakery,Spa".split(",")  # noqa: SIM905
SORTS = CUISINES + OTHERS
PLACES, USERS, CLICKS, LIKED_SORTS, ON_TASTE = 2000, 300, 10, 3, 0.8
EXPERIMENTS, PEOPLE, DAYS, LISTS_A_DAY = 200, 5000, 30, 0.2


def build_town(engine: nextstop.Engine, rng: np.random.Generator) -> np.ndarray:
    """Gives each place's sort. Its id is its index."""
    sorts, offsets = rng.integers(0, len(SORTS), PLACES), rng.normal(0, (0.01, 0.02), (PLACES, 2))
    engine.add_places(
        [
            {"id": str(i), "name": f"Place {i}", "lat": lat, "lon": lon}
            | {"category": "Restaurant" if sort in CUISINES else sort}
            | {"tags": {"cuisine": sort} if sort in CUISINES else {}}
            for i, (lat, lon) in enumerate((CENTRE + offsets).tolist())
            for sort in [SORTS[sorts[i]]]
        ]
    )
    return sorts


def precisions(engine: nextstop.Engine, sorts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each user: with no history, with the clicks, and as a visitor who has seen those places.

    A place is right if it is of a sort that the user likes, and is not one that they clicked.
    """
    found = []
    for user in map(str, range(USERS)):
        is_liked = np.isin(sorts, rng.choice(len(SORTS), LIKED_SORTS, replace=False))
        chances = ON_TASTE * is_liked / is_liked.sum() + (1 - ON_TASTE) / PLACES
        clicked = list(map(str, rng.choice(PLACES, CLICKS, replace=False, p=chances)))
        near = tuple(CENTRE + rng.normal(0, (0.005, 0.01)))
        lists = [engine.discover(user, near=near, now=NOW, exclude=clicked)]
        engine.add_events(user, [{"place_id": x, "kind": "click", "time": NOW} for x in clicked])
        lists.append(engine.discover(user, near=near, now=NOW, exclude=clicked))
        lists.append(engine.discover(None, near=near, now=NOW, seen=clicked))
        found.append([np.mean([is_liked[int(x.place_id)] for x in each]) for each in lists])
    return np.array(found)


def first_winner(rng: np.random.Generator, gain: float) -> tuple[str | None, int]:
    """Looks every day, as users come and come back, and stops at the first verdict."""
    is_b, counts = rng.random(PEOPLE) < 0.5, np.zeros((PEOPLE, 3), int)
    eagerness = rng.gamma(1, LISTS_A_DAY, PEOPLE)
    clicks = np.minimum(rng.beta(2, 18, PEOPLE) * (1 + gain * is_b), 1)
    hits = rng.beta(1, 49, PEOPLE)
    for day in range(1, DAYS + 1):
        shown = 10 * rng.poisson(eagerness)
        counts += np.column_stack([shown, rng.binomial(shown, clicks), rng.binomial(shown, hits)])
        sides = (counts[(is_b == side) & (counts[:, 0] > 0)] for side in (False, True))
        if winner := compare(*map(totals_of, sides)).winner:
            return winner, day
    return None, DAYS


def whole_experiment(engine: nextstop.Engine, rng: np.random.Generator) -> nextstop.Experiment:
    """Through the public calls. Variant b's places are clicked a fifth more often."""
    engine.start_experiment("planted", {"model": "built-in"})
    events = []
    for user in (f"p{i}" for i in range(PEOPLE)):
        found = engine.discover(user, near=CENTRE, now=NOW)
        chance = rng.beta(2, 18) * (1.2 if found.model == "built-in" else 1)
        for item in found:
            told = {"user": user, "place_id": item.place_id, "request_id": found.request_id}
            events += [
                told | {"kind": x} for x in ("shown", "click")[: 1 + (rng.random() < chance)]
            ]
    for start in range(0, len(events), 10_000):
        engine.add_events_of_many(events[start : start + 10_000])
    return engine.stop_experiment("planted")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(parser.parse_args().seed)
    with tempfile.TemporaryDirectory() as folder, nextstop.open(folder) as engine:
        means = precisions(engine, build_town(engine, rng), rng).mean(axis=0).tolist()
        names = "No history", f"{CLICKS} clicks", f"A visitor who has seen {CLICKS}"
        rows = [(name, x, f"{x / means[0]:.1f}") for name, x in zip(names, means, strict=True)]
        table(["User", "Precision@10", "Times"], rows)
        print(f"\n{whole_experiment(engine, rng)}")
    outcomes = []
    for gain in 0, 0.2:
        winners, days = zip(*(first_winner(rng, gain) for _ in range(EXPERIMENTS)), strict=True)
        outcomes.append((f"{gain:.0%}", *map(winners.count, "ab"), int(np.median(days))))
    table(["Planted gain", "Name a", "Name b", "Median days"], outcomes)


if __name__ == "__main__":
    main()
