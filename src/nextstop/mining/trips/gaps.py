"""The times between a user's visits. Trips are found in each on its own, so change is local."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from nextstop.core.geo import Position
from nextstop.core.history.timeline import Evidence
from nextstop.core.limits import LATEST_TIME_S
from nextstop.mining.timeline import Span, Timeline, outside


class End(NamedTuple):
    """The visit at one end of a gap."""

    area: int
    at: Position
    is_timed: bool  # unlike a check-in, it tells when the user came and left


class Gap(NamedTuple):
    start_s: int
    end_s: int
    origin: End | None  # None where the history begins, or a deleted span ends
    destination: End | None


def gaps_of(timeline: Timeline, deleted: Sequence[Span]) -> list[Gap]:
    """In order. `deleted` are the deleted spans, in order."""
    ends = [
        (End(label, area[:2], False), End(label, area[:2], True))
        for label, area in enumerate(timeline.areas)
    ]
    visits: list[tuple[int, int, End | None]] = [
        (x.start_s, x.end_s, ends[x.area][x.end_s > x.start_s or x.evidence & Evidence.FIXES])
        for x in timeline.visits
    ]
    visits = [(0, 0, None), *visits, (LATEST_TIME_S, LATEST_TIME_S, None)]
    gaps = [Gap(a[1], b[0], a[2], b[2]) for a, b in pairwise(visits) if a[1] < b[0]]
    return [part for gap in gaps for part in _cut(gap, deleted)] if deleted else gaps


def _cut(gap: Gap, deleted: Sequence[Span]) -> Iterator[Gap]:
    for start_s, end_s in outside(gap[:2], deleted):
        origin = gap.origin if start_s == gap.start_s else None
        yield Gap(start_s, end_s, origin, gap.destination if end_s == gap.end_s else None)
