"""Short sentences on why a place is suggested. They state counts, so they hold for any model."""

from collections import Counter

import numpy as np

from nextstop.core.catalogue import NO_CATEGORY
from nextstop.core.local_time import DAY_S, EPOCH_WEEKDAY, WEEKDAYS, date_of, offset_at
from nextstop.core.world import World
from nextstop.models.popular import popularity
from nextstop.models.query import Query

MIN_OTHER_PEOPLE = 3  # fewer could give away where one person goes
WEEKS = 8
RECENT_DEPARTURES = 500


class Reasons:
    """Counts one query's history once, then explains any number of places."""

    def __init__(self, world: World, query: Query, places: np.ndarray) -> None:
        self._world, self._query = world, query
        history = world.visits[query.history]
        self._visited = history["place"]
        self._days = (history["time_s"] + history["offset_s"]) // DAY_S
        self._categories = np.bincount(world.places.table["category"][self._visited])
        visitors = popularity(world, query, places)[1].tolist()
        self._visitors = dict(zip(places.tolist(), visitors, strict=True))
        self._own_moves: Counter[int] = Counter()
        self._movers: Counter[int] = Counter()
        if len(history):
            last = int(self._visited[-1])
            self._last_name = world.places.names[last] or "the place you were last"
            self._own_moves.update(self._visited[1:][self._visited[:-1] == last].tolist())
            self._movers = self._other_movers(last)

    def is_new(self, place: int) -> bool:
        return place not in self._visited

    def of(self, place: int, away_m: float | None) -> list[str]:
        days = self._days[self._visited == place].tolist()
        reasons = self._known(place, days) if days else self._new(place)
        if away_m is not None:
            reasons.append(self._distance(place, away_m))
        if not len(self._visited):
            basis = "what is nearby" if away_m is not None else "the catalogue"
            if self._visitors[place] >= MIN_OTHER_PEOPLE:
                basis = "other people's"
            reasons.append(f"You have no visits yet, so this rests on {basis}")
        return reasons

    def _known(self, place: int, days: list[int]) -> list[str]:
        last = date_of(days[-1])
        when = f"on {last.day} {last:%B %Y}"
        if len(days) == 1:
            reasons = [f"You were here once, {when}"]
        else:
            reasons = [f"You have been here {len(days)} times, last {when}"]
        if weekly := self._weekly(place, days):
            reasons.insert(0, weekly)
        if (moves := self._own_moves[place]) >= 2 and place != self._visited[-1]:
            reasons.append(f"You came here straight after {self._last_name} {moves} times")
        return reasons

    def _weekly(self, place: int, days: list[int]) -> str | None:
        if len(days) < 3:
            return None
        catalogue, now_s = self._world.places, self._query.now_s
        zone = catalogue.zones[catalogue.table["zone"][place]]
        at_s = now_s if self._query.at_s is None else self._query.at_s
        today, asked = ((time_s + offset_at(zone, time_s)) // DAY_S for time_s in (now_s, at_s))
        latest = today - 1 - (today - 1 - asked) % 7  # the last such weekday that is over
        hits = len(set(days).intersection(range(latest, latest - 7 * WEEKS, -7)))
        weekday = WEEKDAYS[(asked + EPOCH_WEEKDAY) % 7]
        return f"You were here on {hits} of the last {WEEKS} {weekday}s" if hits >= 3 else None

    def _new(self, place: int) -> list[str]:
        reasons = []
        if (movers := self._movers[place]) >= MIN_OTHER_PEOPLE:
            reasons.append(f"{movers} people lately came here straight after {self._last_name}")
        if (visitors := self._visitors[place]) >= MIN_OTHER_PEOPLE:
            reasons.append(f"{visitors:.0f} people have been here")
        category = self._world.places.table["category"][place]
        alike = self._categories[category] if category < len(self._categories) else 0
        if category != NO_CATEGORY and alike >= 2:
            reasons.append(f"{alike} of your visits were to this kind of place")
        return reasons

    def _distance(self, place: int, away_m: float) -> str:
        if self._query.near is None and place == self._visited[-1]:
            return "Your last visit was here"
        amount = format_distance(away_m)
        return f"{amount} from your last visit" if self._query.near is None else f"{amount} away"

    def _other_movers(self, last: int) -> Counter[int]:
        """For each place, how many other people lately went straight there from `last`."""
        visits, query = self._world.visits, self._query
        there = self._world.by_place.until(visits, last, query.now_s, query.before_row)
        rows = visits["following"][there[-RECENT_DEPARTURES:]]
        onward = visits[rows[rows >= 0]]
        onward = onward[(onward["time_s"] <= query.now_s) & (onward["user"] != query.user)]
        pairs = set(zip(onward["place"].tolist(), onward["user"].tolist(), strict=True))
        return Counter(place for place, _ in pairs)


def format_distance(metres: float) -> str:
    if metres < 995:
        return f"{round(metres, -1):.0f} m"
    return f"{metres / 1000:.1f} km" if metres < 100_000 else f"{metres / 1000:,.0f} km"
