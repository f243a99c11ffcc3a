"""Shared routines against planted meetings, and among real friends beside random pairs."""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import nextstop
from benchmarks.common import table
from nextstop.core.geo import distance_m
from nextstop.mining.friends.shared_routines import meetings
from nextstop.simulation import Meeting, simulate_circles

MATCH_MINUTES = 30
CITY_M = 25_000


def matches(meeting: Meeting, routine: nextstop.SharedRoutine) -> bool:
    """Exactly the same people, place and schedule, at the same time, and not said to be over."""
    habit, due = meeting.habit, routine.next_arrival
    return (
        due is not None
        and (set(routine.users), routine.place_id) == (meeting.people, habit.place.id)
        and routine.kind == habit.kind
        and habit.falls_on(due.date())
        and abs(60 * due.hour + due.minute - habit.arrival_minute) <= MATCH_MINUTES
    )


def simulated(circles: int, weeks: int, seed: int, evidence: str) -> list[tuple[object, ...]]:
    """Every member is asked, and every routine that anyone is told of counts."""
    town = simulate_circles(circles=circles, weeks=weeks, seed=seed)
    planted, found, right = Counter[str](), Counter[str](), Counter[str]()
    with TemporaryDirectory() as home, nextstop.open(home) as engine:
        engine.import_frame(town.visits if evidence == "stays" else town.visits.drop("end"))
        engine.import_frame(pl.DataFrame(town.friendships, ["user", "friend"], orient="row"))
        for user in {user for pair in town.friendships for user in pair}:
            routines = engine.shared_routines(user, now=town.until + timedelta(days=2))
            own = [meeting for meeting in town.meetings if user in meeting.people]
            planted.update(x.habit.kind.value for x in own)
            found.update(x.kind for x in routines)
            right.update(x.habit.kind.value for x in own if any(matches(x, y) for y in routines))
    for counts in planted, found, right:
        counts["all"] = counts.total()
    return [
        (
            f"{evidence}, {weeks} weeks, {kind}",
            planted[kind],
            right[kind] / max(found[kind], 1),
            right[kind] / planted[kind],
            2 * right[kind] / (found[kind] + planted[kind]),
        )
        for kind in sorted(planted)
    ]


def real(checkins: Path, friends: Path, seed: int) -> Iterator[tuple[object, ...]]:
    with TemporaryDirectory() as home, nextstop.open(home) as engine:
        engine.import_file(checkins)
        world = engine._context.snapshot()
        pairs = pl.read_csv(friends, infer_schema=False).rows()
        pairs = [(a, b) for a, b in pairs if a in world.users and b in world.users]
        end = datetime.fromtimestamp(world.visits["time_s"].max(), UTC) + timedelta(days=2)
        centres = {}
        for user in world.users.names:
            spots = world.places.table[world.visits["place"][world.by_user[world.users.find(user)]]]
            centres[user] = np.median(spots["lat"]), np.median(spots["lon"])
        local = [(a, b) for a, b in pairs if distance_m(*centres[a], *centres[b]) <= CITY_M]
        chosen = {
            "Friends in one city": local,
            "Random pairs": _rewired(local, pairs, centres, seed),
        }
        for name, some in chosen.items():
            made = engine.import_frame(pl.DataFrame(some, ["user", "friend"], orient="row"))
            yield checkins.name.partition(".")[0], name, *_found(engine, some, end)
            engine.undo_import(made.id)


def _rewired(local: list, friends: list, centres: dict, seed: int) -> list[tuple[str, str]]:
    """Each pair's first with a stranger from their city, drawn as often as they have friends."""
    rng, taken, found = Random(seed), {frozenset(pair) for pair in friends}, []
    pool = [user for pair in local for user in pair]
    lat, lon = np.array([centres[user] for user in pool]).T
    for user, _ in local:
        near = np.flatnonzero(distance_m(*centres[user], lat, lon) <= CITY_M)
        for other in (pool[rng.choice(near)] for _ in range(100)):
            if other != user and frozenset((user, other)) not in taken:
                taken.add(frozenset((user, other)))
                found.append((user, other))
                break
    return found


def _found(engine: nextstop.Engine, pairs: list, end: datetime) -> tuple[object, ...]:
    users, routines, seconds = sorted({user for pair in pairs for user in pair}), [], []
    for user in users:
        started = time.perf_counter()
        routines += engine.shared_routines(user, now=end)
        seconds.append(time.perf_counter() - started)
    with engine._context.world() as world:
        rows = [world.users.find(user) for user in users]
        views = dict(
            zip(
                users,
                engine._context.friend_views.of(world, rows, int(end.timestamp())),
                strict=True,
            )
        )
    met = sum(len(meetings(views[a].visits, views[b].visits)) > 0 for a, b in pairs)
    sharing = {frozenset((x.users[0], other)) for x in routines for other in x.users[1:]}
    distinct = {(frozenset(x.users), x.place_id, x.kind, x.since): x for x in routines}.values()
    kinds = ", ".join(f"{n} {kind}" for kind, n in Counter(x.kind for x in distinct).most_common())
    groups = sum(len(x.users) > 2 for x in distinct)
    return len(pairs), met, len(sharing), kinds, groups, f"{1000 * np.quantile(seconds, 0.95):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="check-ins, then their friendships")
    parser.add_argument("--circles", type=int, default=150)
    parser.add_argument("--weeks", type=int, nargs="+", default=[26, 12])
    parser.add_argument("--evidence", nargs="+", default=["check-ins", "stays"])
    parser.add_argument("--seed", type=int, default=1, help="the rules were chosen on seed 0")
    asked = parser.parse_args()
    if asked.files:
        sets = zip(asked.files[::2], asked.files[1::2], strict=True)
        table(
            ["Data", "Who", "Pairs", "Ever met", "Share a routine", "Routines", "Of 3+", "p95 ms"],
            (row for files in sets for row in real(*files, asked.seed)),
        )
        return
    runs = [(weeks, evidence) for weeks in asked.weeks for evidence in asked.evidence]
    table(
        ["Simulated", "Planted", "Precision", "Recall", "F1"],
        (row for weeks, x in runs for row in simulated(asked.circles, weeks, asked.seed, x)),
    )


if __name__ == "__main__":
    main()
