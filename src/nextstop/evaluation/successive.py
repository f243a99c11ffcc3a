"""Successive recommendation: every place that the user visits in the next few hours is right."""

from collections.abc import Iterable, Sequence

import numpy as np

from nextstop.core.local_time import HOUR_S
from nextstop.core.world import World
from nextstop.models.metrics import rank_of
from nextstop.models.query import Scores


def places_within(world: World, steps: np.ndarray, hours: float) -> dict[int, set[int]]:
    """For each step, the places visited within `hours` of the visit before it, if there are any.

    Only the steps themselves count, so that answers on validation never come from the test part.
    """
    visits = world.visits[steps]
    known = dict(
        zip(steps.tolist(), visits[["time_s", "place", "following"]].tolist(), strict=True)
    )
    ends_s = world.visits["time_s"][visits["previous"]] + hours * HOUR_S
    found: dict[int, set[int]] = {}
    for step, end_s in zip(known, ends_s.tolist(), strict=True):
        row = step
        while row in known and known[row][0] <= end_s:
            _, place, row = known[row]
            found.setdefault(step, set()).add(place)
    return found


def ranks_of(answers: Iterable[Scores], right: Sequence[set[int]]) -> np.ndarray:
    """[targets, right places], padded with NaN."""
    ranks = np.full((len(right), max(map(len, right))), np.nan)
    for line, scores, places in zip(ranks, answers, right, strict=True):
        line[: len(places)] = [rank_of(scores, place) for place in places]
    return ranks
