"""What friends add to Recall@10, and to the time of an answer."""

import argparse
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

import nextstop
from benchmarks.common import table
from nextstop.core.world import World
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide import discover
from nextstop.evaluation import first_visits
from nextstop.evaluation.split import Part, by_time
from nextstop.models.discovery.friends import FriendsPlaces
from nextstop.models.query import Query, queries_before, query_at
from nextstop.models.serving.filters import Filters
from nextstop.models.serving.ranking import allowed_scores

NEXT_VISITS, RESAMPLES, TIMED = 3000, 2000, 300


def gain(users: list[int], without: list[float], with_them: list[float]) -> tuple[object, ...]:
    """With a paired 95% interval, for which users are drawn whole."""
    which = np.unique(users, return_inverse=True)[1]
    drawn = np.random.default_rng(0).integers(0, which.max() + 1, (RESAMPLES, which.max() + 1))
    before, after = (np.bincount(which, x)[drawn].sum(axis=1) for x in (without, with_them))
    low, high = np.quantile(after / before - 1, [0.025, 0.975])
    change = f"{sum(with_them) / sum(without) - 1:+.1%} ({low:+.1%} to {high:+.1%})"
    return len(users), float(np.mean(without)), float(np.mean(with_them)), change


def lists_then(
    views: FriendViews, world: World, query: Query, confined: bool = False
) -> FriendsPlaces | None:
    """As they were at the question's moment. The engine reads today's, which hold the future."""
    friends = world.friends.get(query.user, ())
    return FriendsPlaces.of([view.places for view in views.of(world, friends, query.now_s)])


def discoveries(
    engine: nextstop.Engine, world: World, befriended: set[str], part: Part
) -> tuple[list[int], list[float]]:
    users, recalls = [], []
    for moment_s in first_visits.moments_of(world, part):
        for user, rows in first_visits.targets_after(world, moment_s).items():
            if world.users[user] in befriended and len(query_at(world, user, moment_s).history):
                found = engine.discover(
                    world.users[user], now=datetime.fromtimestamp(moment_s, UTC)
                )
                right = {world.places.ids[x] for x in world.visits["place"][rows].tolist()}
                users.append(user)
                recalls.append(len(right.intersection(x.place_id for x in found)) / len(right))
    return users, recalls


def next_visits(engine: nextstop.Engine, part: Part) -> tuple[object, ...]:
    """What `recommend` would gain if `discover`'s term raised the odds of new places."""
    with engine._context.world() as world:
        rows = by_time(world).steps[part]
        rows = rows[[bool(world.friends.get(x)) for x in world.visits["user"][rows].tolist()]]
        rows = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:NEXT_VISITS])]
        hits: tuple[list[float], list[float]] = [], []
        for row, query in zip(rows, queries_before(world, rows, "time-not-given"), strict=True):
            scores = allowed_scores(engine._context.model(), world, [query], Filters(), True)[0]
            friends = lists_then(engine._context.friend_views, world, query)
            is_new = ~np.isin(scores.places, world.visits["place"][query.history])
            lift = np.exp(friends.logits(scores.places) * is_new) if friends else 1
            for found, values in zip(hits, (scores.values, scores.values * lift), strict=True):
                found.append(world.visits["place"][row] in scores.places[np.argsort(-values)[:10]])
        return gain(world.visits["user"][rows].tolist(), *hits)


def cpu_ms(ask: Callable[[str], object], user: str) -> float:
    started = time.thread_time()
    ask(user)
    return 1000 * (time.thread_time() - started)


def recall_rows(checkins: Path, friends: Path, part: Part) -> Iterator[tuple[object, ...]]:
    name, pairs = checkins.name.partition(".")[0], pl.read_csv(friends, infer_schema=False)
    befriended = {user for pair in pairs.rows() for user in pair}
    with TemporaryDirectory() as home, nextstop.open(home) as engine:
        engine.import_file(checkins)
        world = engine._context.snapshot()
        users, without = discoveries(engine, world, befriended, part)
        engine.import_file(friends)
        with patch.object(discover, "friends_places", lists_then):
            with_them = discoveries(engine, world, befriended, part)[1]
        yield name, "discover", *gain(users, without, with_them)
        yield name, "recommend, had it the term", *next_visits(engine, part)


def speed_rows(checkins: Path, friends: Path) -> Iterator[tuple[object, ...]]:
    """The same users, in a store with no friendships and in one with them."""
    befriended = {x for pair in pl.read_csv(friends, infer_schema=False).rows() for x in pair}
    with (
        TemporaryDirectory() as home,
        nextstop.open(f"{home}/a") as plain,
        nextstop.open(f"{home}/b") as social,
    ):
        plain.import_file(checkins)
        social.import_files([checkins, friends])
        everyone, now = plain._context.access.users(), datetime.now(UTC)
        for who, has in ("no friends", False), ("friends", True):
            users = [x for x in everyone if (x in befriended) == has]
            users = users[:: len(users) // TIMED + 1]
            for method in "recommend", "discover":
                asks = [partial(getattr(engine, method), now=now) for engine in (plain, social)]
                same = sum(asks[0](user) == asks[1](user) for user in users)
                times_ms = np.median([[cpu_ms(ask, x) for ask in asks] for x in users * 2], axis=0)
                yield who, method, *(f"{x:.2f}" for x in times_ms), f"{same} of {len(users)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="check-ins, then their friendships")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--speed", action="store_true")
    asked = parser.parse_args()
    sets = list(zip(asked.files[::2], asked.files[1::2], strict=True))
    if asked.speed:
        headers = ["Users with", "Asked", "CPU ms before", "After", "Same answer"]
        table(headers, (row for files in sets for row in speed_rows(*files)))
    else:
        headers = ["Data", "Asked", "Questions", "Without", "With friends", "Gain"]
        table(headers, (row for files in sets for row in recall_rows(*files, asked.part)))


if __name__ == "__main__":
    main()
