"""Ranks the destinations that a user has never visited."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.core.places.selection import Selection
from nextstop.core.world import Personal, World
from nextstop.models.base import Model
from nextstop.models.discovery import adjustments, usual_hours
from nextstop.models.discovery.candidates import REACH_M, Search, candidates, search_of
from nextstop.models.discovery.friends import FriendsPlaces
from nextstop.models.discovery.group import Group
from nextstop.models.discovery.model import BuiltInGuide, own_candidates, reranked
from nextstop.models.discovery.topics import NO_KIND
from nextstop.models.discovery.variety import varied
from nextstop.models.query import Query, Scores
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.ranking import far_places_last, first_of

ANYWHERE_M = 2.1e7
DAY_TRIP_M = 200_000.0
_ALL_KINDS = np.arange(NO_KIND + 1)
_DESTINATIONS = np.append(np.arange(len(DESTINATIONS)), NO_KIND)
WIDENINGS = 1, 5, 25  # times the usual number of candidates
KNOWN_OPEN = 0.5
VISITED = -5.0  # where known places may be offered at all, they come after new ones


class Company(NamedTuple):
    """What the user's friends add to a question. By default, nothing."""

    friends: FriendsPlaces | None = None
    group: Group | None = None  # those who are coming too
    around: Position | None = None  # where to look, in place of where the user is


ALONE = Company()


class Scored(NamedTuple):
    """Candidates that pass every filter but that of the time."""

    evidence: np.ndarray
    values: np.ndarray


class Guide:
    """One user's question. It can be answered for several times of day at the cost of one.

    `model` ranks the candidates. The filters, feedback, hours and variety are the same for any.
    """

    def __init__(
        self,
        world: World,
        query: Query,
        filters: Filters,
        model: Model | None = None,
        company: Company = ALONE,
    ) -> None:
        self.world, self._filters, self.company = world, filters, company
        extra = world.personal.get(query.user, Personal()).saved
        self.query = query._replace(extra=np.array(extra, np.int32))
        searched = self.query._replace(near=company.around or query.near)
        self.search = _with_company(search_for(world, searched, filters.selection), company)
        self._rounds: dict[tuple[int, float], Scored] = {}
        self._built_in = model if type(model) is BuiltInGuide else BuiltInGuide()
        self._other = None
        if model and model is not self._built_in and model.can_answer(world, self.search.query):
            self._other, asked = model, self.search.query
            own = own_candidates(model, self.search, replace(filters, open_at_s=None))
            asked = asked._replace(extra=np.append(asked.extra, own).astype(np.int32))
            self.search = self.search._replace(query=asked)

    def best(self, length: int, at_s: int | None = None, for_s: int = 0) -> Scores:
        """Best first, of those that are not shut at `at_s`, by default the time of the query."""
        return first_of((self._ordered(x, length, at_s, for_s) for x in self._ever_wider()), length)

    def peers(self, places: np.ndarray) -> dict[int, int]:
        """For places that `best` gave, how many of the user's closest peers went."""
        peers: dict[int, int] = {}
        for found, _ in self._rounds.values():
            rows = (found["place"] == places[:, None]).any(axis=0).nonzero()
            counts = map(int, found["peers"][rows].tolist())
            peers.update(zip(found["place"][rows].tolist(), counts, strict=True))
        return peers

    def _ever_wider(self) -> Iterator[Scored]:
        reach_m, size = min(self._filters.radius_m or REACH_M, ANYWHERE_M), -1
        selection, is_free = self._filters.selection, self._filters.radius_m is None
        if is_free and selection and selection.among is not None:
            reach_m = DAY_TRIP_M if self._filters.among is None else ANYWHERE_M
        for scale in WIDENINGS:
            scored = self._scored(scale, reach_m)
            if len(scored.values) == size and size:
                break
            size = len(scored.values)
            yield scored
        if is_free and selection and reach_m < DAY_TRIP_M:  # what few places have is worth a trip
            yield (scored := self._scored(WIDENINGS[-1], DAY_TRIP_M))
            size = len(scored.values)
        if is_free and not size:
            yield self._scored(1, ANYWHERE_M)

    def _scored(self, scale: int, reach_m: float) -> Scored:
        if (scale, reach_m) not in self._rounds:
            self._rounds[scale, reach_m] = self._score(scale, reach_m)
        return self._rounds[scale, reach_m]

    def _score(self, scale: int, reach_m: float) -> Scored:
        world, search, table = self.world, self.search, self.world.places.table
        # One of the user's own with no category may well be a friend's flat.
        listed = np.array(self._filters.listed, np.int32)
        listed = listed[table["guide_category"][listed] > 0]
        found = candidates(search, listed, reach_m, scale, self._filters.only != "new")
        values = self._built_in.logits(search, found)
        places, filters = found["place"], replace(self._filters, open_at_s=None)
        if self.query.near is not None:
            filters = replace(filters, radius_m=reach_m)
        keep = allowed(world, self.query, places, filters)
        keep &= ~table["private"][places] | (table["guide_category"][places] > 0)
        found, places, values = found.compress(keep), places[keep], values[keep]
        if self._other and len(places):
            values = reranked(self._other, search, places, values)
        values += adjustments.for_feedback(search, places) + adjustments.for_tact(search, places)
        if self.company.friends:
            values += self.company.friends.logits(places)
        if self.company.group:
            values += self.company.group.logits(world, places)
        if self._filters.only != "new":
            values += VISITED * np.isin(places, world.visits["place"][self.query.history])
        return Scored(found, values)

    def _ordered(self, scored: Scored, length: int, at_s: int | None, for_s: int) -> Scores:
        world, query, index = self.world, self.query, self.search.place_index
        is_timed = at_s is not None or query.at_s is not None or query.near is not None
        at_s = at_s or query.at_s or query.now_s
        state = world.places.open_at(scored.evidence["place"], at_s, for_s)
        keep = state > 0 if self._filters.open_only else state >= 0
        places, values, state = scored.evidence["place"][keep], scored.values[keep], state[keep]
        categories = world.places.table["guide_category"][places]
        kinds, topics = index.kinds[categories], index.topics[categories]
        if is_timed:  # otherwise the user is looking for somewhere to go some day
            unusual = usual_hours.penalty_at(world, places, kinds, at_s)
            values = values + np.where(state > 0, KNOWN_OPEN, -unusual)
        values = values + adjustments.for_travelling(self.search, places, values)
        values = np.log(far_places_last(world, query, Scores(places, np.exp(values))).values)
        names = [world.places.names[row] for row in places.tolist()]
        same_name = np.zeros(len(names), np.int64)
        if any(names):
            same_name[:] = [hash(name.casefold()) if name else 0 for name in names]
        order, values = varied(
            values,
            topics,
            (kinds + 1) * (kinds != NO_KIND),
            same_name,
            length * min(len(self._rounds), 2),
        )
        return Scores(places[order], values)


def search_for(world: World, query: Query, selection: Selection | None = None) -> Search:
    """For destinations, unless the selection says what the places are."""
    is_any = selection and selection.says_what
    return search_of(world, query, _ALL_KINDS if is_any else _DESTINATIONS, selection)


def _with_company(search: Search, company: Company) -> Search:
    """Friends' places, and a group's favourite topics, are candidates too."""
    world, query, profile = search.world, search.query, search.profile
    if friends := company.friends:
        is_new = ~np.isin(friends.places, world.visits["place"][query.history])
        theirs = friends.candidates(world, profile.centres, is_new & search.wants(friends.places))
        query = query._replace(extra=np.append(query.extra, theirs).astype(np.int32))
    if company.group:
        topics = np.union1d(profile.favourites, company.group.topics(world))
        profile = profile._replace(favourites=topics)
    return search._replace(query=query, profile=profile)
