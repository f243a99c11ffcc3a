"""Which large place a stay lies in, by the outlines."""

from collections.abc import Sequence

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.places.outlines import holds, outside_m
from nextstop.core.records.places import Place
from nextstop.core.tracks import VAGUE_RADIUS_M

DAYS_OUT = 2  # more whole days at one spot are a job


def enclosing(at: Position, radius_m: float, large: Sequence[Place]) -> Place | None:
    """The first that holds a stay. A vague one must lie inside with all of its radius."""
    inside = (x for x in large if x.outline and holds(x.outline, at))
    if radius_m >= VAGUE_RADIUS_M:
        inside = (x for x in inside if -outside_m(x.outline or "", at) >= radius_m)
    return next(inside, None)


def are_days_out(stops: np.ndarray, long_s: int) -> bool:
    """Whether an area's long stays are few, and none of them a night."""
    solar_s = round(float(stops["lon"][0]) / 15) * HOUR_S - 3 * HOUR_S
    first, last = ((stops[x] + solar_s) // DAY_S for x in ("start_s", "end_s"))
    is_long = stops["end_s"] - stops["start_s"] > long_s
    return bool(is_long.sum() <= DAYS_OUT and (first == last).all())
