"""Ranks the destinations that a user has never visited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.places.kinds import DESTINATIONS, KINDS, Kind, category_key
from nextstop.core.world import Personal, World
from nextstop.models.base import Model
from nextstop.models.discovery import adjustments, usual_hours
from nextstop.models.discovery.candidates import REACH_M, Search, candidates, search_of
from nextstop.models.discovery.friends import FriendsPlaces
from nextstop.models.discovery.group import Group
from nextstop.models.discovery.model import BuiltInGuide, own_candidates, reranked
from nextstop.models.discovery.topics import NO_KIND, codes_of
from nextstop.models.discovery.variety import varied
from nextstop.models.query import Query, Scores
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.ranking import far_places_last, first_of

ANYWHERE_M = 2.1e7
WIDENINGS = 1, 5, 25  # times the usual number of candidates
KNOWN_OPEN = 0.5
VISITED = -5.0  # where known places may be offered at all, they come after new ones


@dataclass(frozen=True)
class Wanted:
    """With no kinds and no categories, it is any destination."""

    kinds: Sequence[Kind] = ()
    categories: Sequence[str] = ()  # or their labels, in any spelling
    open_only: bool = False  # just those whose own hours say that they are open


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
        wanted: Wanted,
        model: Model | None = None,
        company: Company = ALONE,
    ) -> None:
        self.world, self._filters, self._wanted, self.company = world, filters, wanted, company
        extra = world.personal.get(query.user, Personal()).saved
        self.query = query._replace(extra=np.array(extra, np.int32))
        self._categories = _categories_named(world, wanted.categories)
        searched = self.query._replace(near=company.around or query.near)
        self.search = _with_company(search_for(world, searched, wanted, self._categories), company)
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
        for scale in WIDENINGS:
            scored = self._scored(scale, reach_m)
            if len(scored.values) == size and size:
                return
            size = len(scored.values)
            yield scored
        if not size and self._filters.radius_m is None:
            yield self._scored(1, ANYWHERE_M)

    def _scored(self, scale: int, reach_m: float) -> Scored:
        if (scale, reach_m) not in self._rounds:
            self._rounds[scale, reach_m] = self._score(scale, reach_m)
        return self._rounds[scale, reach_m]

    def _score(self, scale: int, reach_m: float) -> Scored:
        world, search, table = self.world, self.search, self.world.places.table
        # One of the user's own with no category may well be a friend's flat.
        listed = np.array(self._filters.listed, np.int32)
        listed = listed[table["category"][listed] > 0]
        found = candidates(search, listed, reach_m, scale, self._filters.only != "new")
        values = self._built_in.logits(search, found)
        places, filters = found["place"], replace(self._filters, open_at_s=None)
        if self.query.near is not None:
            filters = replace(filters, radius_m=reach_m)
        keep = allowed(world, self.query, places, filters)
        keep &= ~table["private"][places] | (table["category"][places] > 0)
        if self._wanted.categories:
            keep &= np.isin(table["category"][places], self._categories)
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
        keep = state > 0 if self._wanted.open_only else state >= 0
        places, values, state = scored.evidence["place"][keep], scored.values[keep], state[keep]
        categories = world.places.table["category"][places]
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


def search_for(
    world: World, query: Query, wanted: Wanted, categories: Sequence[int] = ()
) -> Search:
    named = [*wanted.categories, *(world.places.categories[x] for x in categories)]
    kinds = [KINDS.index(kind) for kind in wanted.kinds or (KINDS if named else DESTINATIONS)]
    kinds = sorted(set(kinds if wanted.kinds or named else [*kinds, NO_KIND]))
    topics = sorted({codes_of(name)[1] for name in named})
    return search_of(world, query, np.array(kinds), np.array(topics, np.int64))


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


def _categories_named(world: World, names: Sequence[str]) -> list[int]:
    wanted = set(map(category_key, names))
    return [
        row
        for row, name in enumerate(world.places.categories.names if wanted else ())
        if name and category_key(name) in wanted
    ]
