"""Short sentences on why a place is suggested. They state counts, so they hold for any model."""

from functools import lru_cache

import numpy as np

from nextstop.core.local_time import DAY_S, EPOCH_WEEKDAY, WEEKDAYS, date_of, offset_at
from nextstop.core.world import NOTHING_SAID, World
from nextstop.mining.areas import needs_no_preposition
from nextstop.models.query import Query
from nextstop.models.serving.counts import (
    ALIKE,
    DAYS,
    LAST_DAY,
    MOVERS,
    OWN_MOVES,
    VISITORS,
    VISITS,
    counts_for,
    last_day,
)

MIN_WEEKS, WEEKS = 3, 8
_EACH_WEEK = sum(1 << 7 * week for week in range(WEEKS))  # a bit for each, as in `counts.DAYS`


class Reasons:
    """Counts one query's history once, then explains any of the given places."""

    def __init__(self, world: World, query: Query, places: np.ndarray) -> None:
        self._world, self._query = world, query
        self._last = int(world.visits["place"][query.history[-1]]) if len(query.history) else -1
        self._counts = dict(zip(places.tolist(), counts_for(world, query, places), strict=True))

    def is_new(self, place: int) -> bool:
        return not self._counts[place][VISITS]

    def of(self, place: int, away_m: float | None) -> list[str]:
        counts = self._counts[place]
        reasons = self._known(place, counts) if counts[VISITS] else self._new(place, counts)
        if away_m is not None:
            reasons.append(self._distance(place, away_m))
        if self._last < 0:
            basis = "what is nearby" if away_m is not None else "the catalogue"
            basis = "other people's" if counts[VISITORS] else basis
            reasons.append(f"You have no visits yet, so this rests on {basis}")
        return reasons

    def _known(self, place: int, counts: list[int]) -> list[str]:
        reasons = [_been_here(counts[VISITS], counts[LAST_DAY])]
        if counts[DAYS].bit_count() >= MIN_WEEKS and (weekly := self._weekly(place, counts[DAYS])):
            reasons.insert(0, weekly)
        if (moves := counts[OWN_MOVES]) >= 2 and place != self._last:
            reasons.append(f"You came here straight after {self._last_name} {moves} times")
        return reasons

    def _weekly(self, place: int, days: int) -> str | None:
        catalogue, now_s = self._world.places, self._query.now_s
        zone = catalogue.zones[catalogue.table["zone"][place]]
        today, asked = (_local_day(zone, time_s) for time_s in (now_s, self._query.at_s or now_s))
        latest = today - 1 - (today - 1 - asked) % 7  # the last such weekday that is over
        if (hits := (days >> last_day(self._query) - latest & _EACH_WEEK).bit_count()) < MIN_WEEKS:
            return None
        weekday = WEEKDAYS[(asked + EPOCH_WEEKDAY) % 7]
        return f"You were here on {hits} of the last {WEEKS} {weekday}s"

    def _new(self, place: int, counts: list[int]) -> list[str]:
        reasons = []
        if counts[MOVERS]:
            reasons.append(f"{counts[MOVERS]} people first came here after {self._last_name}")
        if counts[VISITORS]:
            reasons.append(f"{counts[VISITORS]} people have been here")
        if counts[ALIKE] >= 2:
            reasons.append(f"{counts[ALIKE]} of your visits were to this kind of place")
        return reasons

    def _distance(self, place: int, away_m: float) -> str:
        if self._query.near is None and place == self._last:
            return "Your last visit was here"
        amount = format_distance(away_m)
        return f"{amount} from your last visit" if self._query.near is None else f"{amount} away"

    @property
    def _last_name(self) -> str:
        return self._name(self._last) or "your last place"

    def _name(self, place: int) -> str | None:
        """As it can stand in a sentence. A hidden area is never named."""
        catalogue = self._world.places
        personal = self._world.personal.get(self._query.user, NOTHING_SAID)
        if place in personal.hidden:
            return None
        name = personal.names.get(place) or catalogue.names[place]
        is_own = place in personal.names or catalogue.table["private"][place]
        return f"your spot {name}" if name and is_own and needs_no_preposition(name) else name


@lru_cache(64)
def _local_day(zone: str, time_s: int) -> int:
    return (time_s + offset_at(zone, time_s)) // DAY_S


@lru_cache(16_384)
def _been_here(visits: int, last_day: int) -> str:
    date = date_of(last_day)
    day = f"{date.day} {date:%B %Y}"
    if visits == 1:
        return f"You were here once, on {day}"
    return f"You have been here {visits} times, last on {day}"


def format_distance(metres: float) -> str:
    if metres < 995:
        return f"{round(metres / 10) * 10} m"
    return f"{metres / 1000:.1f} km" if metres < 100_000 else f"{metres / 1000:,.0f} km"
