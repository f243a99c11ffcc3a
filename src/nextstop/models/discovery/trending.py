"""The places that more people than usual have come to lately, by the crowd's first visits."""

from bisect import bisect_left
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nextstop.core.crowd import Crowd, cutoff_s, is_crowd
from nextstop.core.local_time import DAY_S
from nextstop.core.world import World
from nextstop.models.discovery import adjustments
from nextstop.models.discovery.guide import search_for
from nextstop.models.query import Query, Scores
from nextstop.models.serving.boosts import factors_of
from nextstop.models.serving.filters import Filters, allowed

RECENT_S, USUAL_S = 14 * DAY_S, 84 * DAY_S  # the second span ends where the first begins
NEARBY_M = 25_000.0


class Newcomers(NamedTuple):
    """As of one boundary, for the places that have had a crowd of them lately."""

    until_s: int
    places: np.ndarray  # in order
    recent: np.ndarray
    earlier: np.ndarray
    scale: float  # from an earlier count to the usual one for the recent span


_latest: WeakKeyDictionary[Crowd, Newcomers] = WeakKeyDictionary()


def trending(
    world: World, query: Query, filters: Filters, length: int
) -> tuple[Scores, list[list[str]]]:
    """The best first, with the reasons for each."""
    crowd, until_s = world.crowd(query.now_s), cutoff_s(query.now_s)
    if (known := _latest.get(crowd)) is None or known.until_s != until_s:
        known = _latest[crowd] = _newcomers(crowd, until_s)
    places, recent, earlier = known.places, known.recent, known.earlier
    if query.user >= 0:  # or a count of three could tell them of two others
        own = crowd.visits[crowd.by_user[query.user]]
        lately, before = _by_span(own[own["time_s"] < until_s], until_s)
        recent, earlier = recent - np.isin(places, lately), earlier - np.isin(places, before)
    usual, search = earlier * known.scale, search_for(world, query, filters.selection)
    keep = is_crowd(recent) & (recent > usual + np.sqrt(usual))  # or chance could explain it
    keep[keep] = allowed(world, query, places[keep], filters) & search.wants(places[keep])
    keep[keep] = adjustments.for_tact(search, places[keep]) == 0
    places, recent = places[keep], recent[keep]
    values = (recent - usual[keep]) * factors_of(filters.boosts, places)
    order = np.lexsort((places, -values))[:length]
    said = "{:,} people came for the first time in the last two weeks, which is more than usual"
    return Scores(places[order], values[order]), [[said.format(x)] for x in recent[order].tolist()]


def _newcomers(crowd: Crowd, until_s: int) -> Newcomers:
    times_s, start_s = crowd.visits["time_s"], until_s - RECENT_S - USUAL_S
    visits = crowd.visits[bisect_left(times_s, start_s) : crowd.rows_before(until_s)]
    lately, before = _by_span(visits, until_s)
    places, recent = np.unique(lately, return_counts=True)
    places, recent = places[is_crowd(recent)], recent[is_crowd(recent)]
    earlier = np.bincount(before, minlength=places.max(initial=0) + 1)[places]
    # A young store has less of a past to compare with.
    known_s = until_s - RECENT_S - times_s[0] if len(times_s) else 0
    return Newcomers(
        until_s, places, recent, earlier, RECENT_S / np.clip(known_s, RECENT_S, USUAL_S)
    )


def _by_span(visits: np.ndarray, until_s: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the recent visits, and of those in the span before."""
    age_s, places = until_s - visits["visited_s"], visits["place"]
    return places[age_s <= RECENT_S], places[(age_s > RECENT_S) & (age_s <= RECENT_S + USUAL_S)]
