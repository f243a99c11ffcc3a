"""How often the models would have been right on the stored timelines."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.progress import Progress
from nextstop.core.world import World
from nextstop.engine.models.comparing import Comparison
from nextstop.evaluation import first_visits
from nextstop.evaluation.experiment import Experiment
from nextstop.evaluation.split import Part, Split, by_time, for_user
from nextstop.models.base import Model

FORECAST = "forecast"  # the key of the forecast's backtest, beside the models' results
MIN_VISITS = 10


def compare_on(
    world: World, user: str | None, comparison: Comparison, progress: Progress
) -> dict[str, dict[str, Any]]:
    if FORECAST in comparison.entries:
        raise InputError(
            f"The results keep the name {FORECAST} for the forecast. Rename the model."
        )
    return comparison.run(Experiment(world, _split(world, user), progress), [Path("timelines")])


def first_visits_in(
    world: World,
    user: str | None,
    part: Part,
    progress: Progress,
    guides: Mapping[str, Model] | None = None,
) -> dict[str, dict[str, Any]]:
    if part not in get_args(Part):
        raise InputError('part must be "valid" or "test".', "part")
    if user is not None and user not in world.users:
        raise NotFoundError(f"There is no user {user!r}.", "user")
    row = None if user is None else world.users.find(user)
    # Feedback has no place in time, and may well have come after the visits that it would foretell.
    world.personal = {
        x: own._replace(liked=(), disliked=(), saved=()) for x, own in world.personal.items()
    }
    moments_s = first_visits.moments_of(world, part, row)
    rankers = first_visits.rankers()
    if guides:
        if taken := rankers.keys() & guides.keys():
            raise InputError(f"The results keep the name {min(taken)}. Rename the model.")
        rankers |= first_visits.guarded_rankers(world, guides, moments_s, progress)
    return first_visits.compare(world, rankers, moments_s, row, progress)


def _split(world: World, user: str | None) -> Split:
    users = world.visits["user"][world.in_time_order()]
    if user is not None:
        if user not in world.users:
            raise NotFoundError(f"There is no user {user!r}.", "user")
        users = users[users == world.users.find(user)]
    if len(users) < MIN_VISITS:
        raise InputError(
            f"It takes {MIN_VISITS} visits to tell how often nextstop is right, and "
            f"{'the data' if user is None else repr(user)} has {len(users)}. Import more first."
        )
    return by_time(world) if np.ptp(users) else for_user(world, int(users[0]))
