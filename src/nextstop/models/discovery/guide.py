"""Ranks the destinations that a user has never visited."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.indexes.packed_texts import take
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.core.places.selection import Selection
from nextstop.core.world import NOTHING_SAID, World
from nextstop.models.base import Model
from nextstop.models.discovery import adjustments, usual_hours
from nextstop.models.discovery.candidates import REACH_M, Search, candidates, search_of
from nextstop.models.discovery.friends import FriendsPlaces
from nextstop.models.discovery.group import Group
from nextstop.models.discovery.judgement import Judgement, positions_of
from nextstop.models.discovery.model import BuiltInGuide, own_candidates, reranked
from nextstop.models.discovery.on_the_way import for_detours, search_along
from nextstop.models.discovery.place_topics import FIRST_TAG
from nextstop.models.discovery.taste import Liking, Taste
from nextstop.models.discovery.topics import NO_KIND
from nextstop.models.discovery.variety import varied
from nextstop.models.query import Query, Scores
from nextstop.models.serving.boosts import factors_of, raised_near
from nextstop.models.serving.filters import Filters, allowed, nearest_open
from nextstop.models.serving.ranking import far_places_last, first_of, is_tied_to_position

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
    liking: Liking
    judgement: Judgement | None  # None if another model has ranked them


class Causes(NamedTuple):
    """Why one place ranks as it does."""

    gains: dict[str, float]  # the logits that each cause adds, beyond what the average place gets
    peers: float  # how many of the people most like the user have been
    visited_topic: int  # the one that the gain from "visits" is for, and likewise for "feedback"
    liked_topic: int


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
        self.personal = world.personal.get(query.user, NOTHING_SAID)
        self.query = query._replace(extra=np.array(self.personal.saved, np.int32))
        searched = self.query._replace(near=company.around or query.near)
        self.search = _with_company(search_for(world, searched, filters.selection), company)
        if filters.corridor:
            self.search = search_along(self.search, filters.corridor)
        self.taste = Taste(self.search)
        if len(to_taste := self.taste.candidates()):
            self.search = _with_extra(self.search, to_taste)
        if filters.boosts:
            reach_m = min(filters.radius_m or REACH_M, ANYWHERE_M)
            raised = raised_near(filters.boosts, searched.position(world), reach_m)
            self.search = _with_extra(self.search, raised[self.search.wants(raised)])
        self._lifts: dict[int, dict[str, np.ndarray]] = {}  # of each round, when last ordered
        self._rounds: dict[tuple[int | str, float], Scored] = {}
        self._built_in = model if type(model) is BuiltInGuide else BuiltInGuide()
        self._other = None
        if model and model is not self._built_in and model.can_answer(world, self.search.query):
            self._other = model
            own = own_candidates(model, self.search, replace(filters, open_at_s=None))
            self.search = _with_extra(self.search, own)

    def best(self, length: int, at_s: int | None = None, for_s: int = 0) -> Scores:
        """Best first, of those that are not shut at `at_s`, by default the time of the query."""
        rounds = self._ever_wider(at_s or self.query.at_s or self.query.now_s)
        return first_of((self._ordered(x, length, at_s, for_s) for x in rounds), length)

    def causes(self, places: np.ndarray) -> dict[int, Causes]:
        """For places that `best` has just given."""
        found: dict[int, Causes] = {}
        for scored in self._rounds.values():
            rows = positions_of(places, scored.evidence["place"])
            if not len(rows):
                continue
            own, liking = scored.evidence.take(rows), scored.liking
            gains = scored.judgement.causes(own["place"]) if scored.judgement else {}
            gains |= {name: x[rows] for name, x in self._lifts.get(id(scored), {}).items()}
            gains |= {"visits": liking.by_visits[rows], "feedback": liking.by_feedback[rows]}
            columns = (
                own["place"],
                own["peers"],
                liking.visited_topic[rows],
                liking.liked_topic[rows],
            )
            by_place = np.array(list(gains.values())).T.tolist()
            for amounts, place, *facts in zip(
                by_place, *(x.tolist() for x in columns), strict=True
            ):
                found.setdefault(place, Causes(dict(zip(gains, amounts, strict=True)), *facts))
        return found

    def _ever_wider(self, at_s: int) -> Iterator[Scored]:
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
        if self._filters.open_only:
            around = self.search.query.position(self.world)
            search = _with_extra(self.search, nearest_open(self.world, self._filters, around, at_s))
            if (key := ("open", at_s)) not in self._rounds:
                self._rounds[key] = self._score(search, 1, reach_m)
            yield self._rounds[key]
        if is_free and selection and reach_m < DAY_TRIP_M:  # what few places have is worth a trip
            yield (scored := self._scored(WIDENINGS[-1], DAY_TRIP_M))
            size = len(scored.values)
        # Without `near`, the question is about where the user goes.
        if is_free and not size and (self.query.near is not None or not len(self.query.history)):
            yield self._scored(1, ANYWHERE_M)

    def _scored(self, scale: int, reach_m: float) -> Scored:
        if (scale, reach_m) not in self._rounds:
            self._rounds[scale, reach_m] = self._score(self.search, scale, reach_m)
        return self._rounds[scale, reach_m]

    def _score(self, search: Search, scale: int, reach_m: float) -> Scored:
        world, table = self.world, self.world.places.table
        # One of the user's own with no category may well be a friend's flat.
        listed = np.array(self._filters.listed, np.int32)
        listed = listed[table["guide_category"][listed] > 0]
        found = candidates(search, listed, reach_m, scale, self._filters.only != "new")
        judgement = self._built_in.judge(search, found)
        places, filters = found["place"], replace(self._filters, open_at_s=None)
        if self.query.near is not None:
            filters = replace(filters, radius_m=reach_m)
        keep = allowed(world, self.query, places, filters)
        keep &= ~table["private"][places] | (table["guide_category"][places] > 0)
        is_known = adjustments.are_known(search, self.personal, places)
        if self._filters.only == "new":
            keep &= ~is_known
        found, places, values = found.compress(keep), places[keep], judgement.logits[keep]
        if self._other and len(places):
            values = reranked(self._other, search, places, values)
        liking = self.taste.of(places)
        values += liking.by_visits + liking.by_feedback + adjustments.for_tact(search, places)
        if self.personal.saved:
            values += adjustments.for_saves(self.personal, places)
        if corridor := self._filters.corridor:
            values += for_detours(search, corridor, places, None if self._other else judgement)
        if events := world.events.get(self.query.user):
            values += adjustments.for_showings(events, self.personal, places, self.query.now_s)
        if self._filters.boosts:
            values += np.log(factors_of(self._filters.boosts, places))
        if self.company.friends:
            values += self.company.friends.logits(places)
        if self.company.group:
            values += self.company.group.logits(world, places)
        if self._filters.only != "new":
            visited = np.isin(places, world.visits["place"][self.query.history])
            values += VISITED * (visited | is_known[keep])
        return Scored(found, values, liking, None if self._other else judgement)

    def _ordered(self, scored: Scored, length: int, at_s: int | None, for_s: int) -> Scores:
        world, query, search = self.world, self.query, self.search
        is_timed = at_s is not None or query.at_s is not None or query.near is not None
        is_open_question = at_s is None and not self._filters.selection and scored.judgement
        at_s, places = at_s or query.at_s or query.now_s, scored.evidence["place"]
        state = world.places.open_at(places, at_s, for_s)
        keep = state >= self._filters.open_only
        categories = world.places.table["guide_category"][places]
        kinds, topics = search.place_index.kinds[categories], search.place_index.topics[categories]
        values, unusual = np.where(keep, scored.values, -np.inf), np.zeros(len(places))
        lifts = self._lifts[id(scored)] = {}
        boosts = self._filters.boosts
        may_rise = keep & (factors_of(boosts, places) >= 1) if boosts else keep
        if is_timed and len(places):  # otherwise the user is looking for somewhere to go some day
            sorts = usual_hours.sorts_of(world, places, kinds)
            state = state * ~usual_hours.are_shows(sorts)  # a box office's hours promise no show
            unusual = usual_hours.penalty_at(world, places, sorts, at_s) * (state == 0)
            values = values + KNOWN_OPEN * state - unusual
            if (state > 0).any():
                peers = np.bincount(sorts, unusual - KNOWN_OPEN * (state > 0)) / np.maximum(
                    np.bincount(sorts), 1
                )
                lifts["open"] = (KNOWN_OPEN + peers[sorts]) * (state > 0)
            if is_open_question:
                is_fit = may_rise & (unusual == 0) & (scored.liking.by_feedback >= 0)
                meal, added = adjustments.for_mealtime(search, places, values, is_fit, at_s)
                if meal:
                    lifts[meal], values = added, values + added
        lifts["travel"] = np.zeros(len(places))
        lifts["travel"][may_rise] = adjustments.for_travelling(
            search, places[may_rise], values[may_rise]
        )
        values += lifts["travel"]
        if self.personal.saved:
            likely_open = np.where(unusual < usual_hours.SHUT_PENALTY / 2, values, -np.inf)
            values += adjustments.for_saves_nearby(search, self.personal, places, likely_open)
        places, tags = places[keep], scored.liking.topics[keep, FIRST_TAG]
        values = values[keep]
        if is_tied_to_position(world, query):
            values = np.log(far_places_last(world, query, Scores(places, np.exp(values))).values)
        codes = np.zeros((4, len(places)), np.int64)
        codes[:3] = np.where(tags, tags, topics[keep]), tags, (kinds[keep] + 1) % (NO_KIND + 1)
        if any(names := take(world.places.names, places.tolist())):
            codes[3] = [hash(name.casefold()) if name else 0 for name in names]
        order, values = varied(values, codes, length * min(len(self._rounds), 2))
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


def _with_extra(search: Search, places: np.ndarray) -> Search:
    extra = np.append(search.query.extra, places).astype(np.int32)
    return search._replace(query=search.query._replace(extra=extra))
