"""Why a place is in the guide's list. Each sentence states something that the data shows."""

import math
from collections.abc import Mapping

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.crowd import is_crowd
from nextstop.core.places.kinds import label_of
from nextstop.core.world import NOTHING_SAID, World
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.topics import NO_TOPIC
from nextstop.models.kernels import apart_km2, numbered
from nextstop.models.query import Query
from nextstop.models.serving.counts import VISITORS
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.reasons import Reasons, format_distance

HANDY_M = 1000
MIN_VISITS = 3  # to a place that another is said to be near


class GuideReasons(Reasons):
    def __init__(
        self, world: World, query: Query, places: np.ndarray, peers: Mapping[int, int]
    ) -> None:
        super().__init__(world, query, places)
        self._peers, self._personal = peers, world.personal.get(query.user, NOTHING_SAID)
        self._topics, visited = (
            PlaceIndex.of(world).topics,
            world.visits["place"][query.history],
        )
        if self._personal.hidden:
            visited = visited[~np.isin(visited, self._personal.hidden)]
        shown, visited = places.astype(np.int64), visited.astype(np.int64)  # compiled for one type
        beside = _beside_own(world.places.table, self._topics, shown, visited)
        self._beside = dict(zip(rows := places.tolist(), beside.tolist(), strict=True))
        states = world.places.open_at(places, query.at_s or query.now_s).tolist()
        self._open = {row for row, state in zip(rows, states, strict=True) if state > 0}

    def of(self, place: int, away_m: float | None) -> list[str]:
        reasons = self._said(place) + super().of(place, away_m)
        if place in self._open:
            said = f"Open {'then' if self._query.at_s else 'now'}, by its stated hours"
            reasons.insert(len(reasons) - (self._last < 0), said)
        return reasons

    def _said(self, place: int) -> list[str]:
        if not (personal := self._personal).liked and not personal.saved:
            return []
        categories = (table := self._world.places.table)["guide_category"]
        topic = self._topics[categories[place]]
        for verb, rows in ("saved", personal.saved), ("liked", personal.liked):
            if place in rows:
                return [f"You {verb} this place"]
        for verb, rows in ("liked", personal.liked), ("saved", personal.saved):
            alike = np.flatnonzero(self._topics[categories[list(rows)]] == topic)
            if len(alike) and topic != NO_TOPIC:
                last = rows[alike[-1]]  # which may since have become private, or been withdrawn
                own = Filters(listed=personal.listed if table["private"][last] else ())
                is_shown = allowed(self._world, self._query, np.array([last]), own)[0]
                name = is_shown and self._name(last)
                return [f"Like {name}, which you {verb}" if name else f"You {verb} one like it"]
        return []

    def _new(self, place: int, counts: list[int]) -> list[str]:
        reasons, (places, visits) = [], self._beside[place][:2]
        if places > 1:
            reasons.append(f"You have been to {places} places like it")
        elif visits > 1:
            reasons.append(f"You have been {visits} times to a place like it")
        if visitors := counts[VISITORS]:
            peers = self._peers.get(place, 0)
            which = "all" if peers == visitors else f"at least {peers}"
            shared = f", and {which} of them also go where you go" if is_crowd(peers) else ""
            reasons.append(f"{visitors} people have been here{shared if self._last >= 0 else ''}")
        return reasons

    def _distance(self, place: int, away_m: float) -> str:
        own, visits, metres = self._beside[place][2:]
        if self._query.near is not None or not visits:
            return super()._distance(place, away_m)
        catalogue = self._world.places
        name, label = (
            self._name(own),
            label_of(catalogue.categories[catalogue.table["guide_category"][own]]),
        )
        where = f"{name}, where" if name else f"the {label or 'place'} where"
        return f"{format_distance(metres)} from {where} you have been {visits} times"


@compiled
def _beside_own(
    table: np.ndarray, topics: np.ndarray, places: np.ndarray, visited: np.ndarray
) -> np.ndarray:
    """For each place: the user's places of its topic, and their visits to those; then the one of
    theirs that it is best said to be near, with its visits and its distance in metres."""
    numbers, count = numbered(visited)
    own, visits = np.empty(count, np.int64), np.zeros(count, np.int64)
    for i in range(len(visited)):
        own[numbers[i]] = visited[i]
        visits[numbers[i]] += 1
    found = np.zeros((len(places), 5), np.int64)
    for i in range(len(places)):
        place, best = table[places[i]], 0.0
        for j in range(count):
            if topics[table[own[j]].guide_category] == topics[place.guide_category] != NO_TOPIC:
                found[i, 0] += 1
                found[i, 1] += visits[j]
            away_m = 1000 * math.sqrt(apart_km2(place, table[own[j]]))
            if visits[j] >= MIN_VISITS and away_m <= HANDY_M and visits[j] / (away_m + 200) > best:
                best = visits[j] / (away_m + 200)
                found[i, 2], found[i, 3], found[i, 4] = own[j], visits[j], round(away_m)
    return found
