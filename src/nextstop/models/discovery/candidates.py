"""The few hundred places that are worth scoring, out of a catalogue of any size."""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.geo import are_within
from nextstop.core.places.selection import Selection
from nextstop.core.world import World
from nextstop.models.discovery.collaborative import CrowdView, evidence_for, view_of
from nextstop.models.discovery.place_index import Day, Grids, PlaceIndex
from nextstop.models.discovery.profile import Profile, profile_of
from nextstop.models.discovery.topics import NO_KIND
from nextstop.models.kernels import EARTH_RADIUS_KM, apart_km2, numbered
from nextstop.models.query import Query

REACH_M = 50_000.0
RANGE_M = 200_000.0  # from the nearest place where the user has been
NEAREST = 105  # of all the kinds asked for, shared among the user's centres
OF_FAVOURITES, HIGHLIGHTS = 40, 28
POPULAR_READ = 700  # near all the centres together
FROM_THE_CROWD, MOST_VISITED = 110, 25
NEXT_DOOR, DOORS, WALK_M = 72, 24, 1000.0  # beside so many of the user's own places
BEST_KNOWN = 40
NEARNESS_PLACES = 10  # of the user's own
FEW = 200  # if no more pass the filters, each is a candidate
MANY = 20_000  # if more may pass, only the places nearby are tested
LATEST_VISITS = 2000  # the crowd's, for someone with no position
_DESTINATION = np.ones(1, np.int64)


class Search(NamedTuple):
    """What is asked for, and what is known of whoever asks."""

    world: World
    place_index: PlaceIndex
    query: Query
    profile: Profile
    crowd: CrowdView
    day: Day
    kinds: np.ndarray  # the codes of those that are wanted
    selection: Selection | None  # if there is one, just its places are wanted

    def visited(self) -> list[int]:
        own = self.profile.places
        return list(own["place"][own["visits"] > 0].tolist())

    def wants(self, places: np.ndarray) -> np.ndarray:
        keep = self.wanted_categories()[self.world.places.table["guide_category"][places]]
        return np.asarray(keep & self.selection.passes(places) if self.selection else keep)

    def wanted_categories(self) -> np.ndarray:
        is_wanted = np.zeros(NO_KIND + 1, bool)
        is_wanted[self.kinds] = True
        return is_wanted.take(self.place_index.kinds)


def search_of(
    world: World, query: Query, kinds: np.ndarray, selection: Selection | None = None
) -> Search:
    index = PlaceIndex.of(world)
    profile, day = profile_of(world, index, query), index.day_at(world, query.now_s)
    return Search(world, index, query, profile, view_of(world, query, day), day, kinds, selection)


def candidates(
    search: Search,
    listed: np.ndarray,
    reach_m: float,
    scale: int = 1,
    visited_too: bool = False,
    range_m: float = RANGE_M,
) -> np.ndarray:
    """EVIDENCE for places of the wanted kinds, `query.extra` among them, whoever may see them.

    With no `near`, none is further from where the user has been than both the range and the reach.
    """
    world, index, query, profile, crowd, day, kinds, selection = search
    table, centres = world.places.table, profile.centres
    listed = listed[selection.passes(listed)] if selection and len(listed) else listed
    local = _passing_nearby(search, reach_m, scale)
    grids = [local or index.selected(world, selection)]
    grids += [index.grids_of(world, listed)] if len(listed) else []
    is_known = np.zeros(len(table), bool)
    is_known[world.visits["place"][query.history[: 0 if visited_too else None]]] = True
    masks = search.wanted_categories(), is_known
    been = profile.places.compress(profile.places["visits"])

    if selection and not local and len(selection.rows) + len(listed) <= FEW * scale:
        rows = np.append(selection.rows, listed)
        near = [are_within(table.take(rows), x[["x", "y", "z"]].item(), reach_m) for x in centres]
        sure, popular = [rows[np.any(near, axis=0)] if near else rows], rows[:0]
    elif len(centres):
        sure = _nearest_in(grids, search, reach_m, scale)
        if not query.near and len(been):
            doors, count = table.take(been["place"][:DOORS]), NEXT_DOOR * scale
            sure += [x.by_use.around(table, _DESTINATION, count, doors, WALK_M) for x in grids]
        for grid in [index.public, *grids[1:]] if local else grids:
            for leaders in grid.best_in_quarter, grid.best_in_town:
                sure.append(leaders.around(table, masks, BEST_KNOWN * scale, centres))
        sure.append(day.leaders.around(table, masks, MOST_VISITED * scale, centres))
        known = day.visited_among(selection)
        popular = known.around(table, kinds, POPULAR_READ * scale, centres, reach_m)
    else:
        sure = [x.by_kind.first_of(kinds, OF_FAVOURITES * scale) for x in grids]
        popular = crowd.arrays.visits["place"][: crowd.rows][-LATEST_VISITS * scale :]
    certain = _distinct(np.concatenate([query.extra, *sure], dtype=np.int64))
    found = evidence_for(crowd, profile.places, np.concatenate([certain, popular]), index, table)
    if selection:  # the certain ones stay first
        keep = selection.passes(found["place"])
        found, certain = found.compress(keep), certain[keep[: len(certain)]]
    around = (
        profile.places[: 0 if query.near else NEARNESS_PLACES],
        profile.here,
        1.0 if query.near else 0.1,
    )
    rough = _rough_scores(found, len(certain), table, masks, around)
    if not query.near and len(been):
        _keep_in_range(rough, found, table, been, max(reach_m, range_m) / 1000)
    least = 0.0
    if len(rough) > (room := np.count_nonzero(rough[: len(certain)]) + FROM_THE_CROWD * scale):
        (ranked := rough.copy()).partition(-room - 1)
        least = ranked[-room - 1]
    return found.compress(rough > least)


def _nearest_in(grids: list[Grids], search: Search, reach_m: float, scale: int) -> list[np.ndarray]:
    table, kinds, centres = search.world.places.table, search.kinds, search.profile.centres
    liked, count = search.profile.favourites, OF_FAVOURITES * scale
    found = [x.by_topic.around(table, liked, count, centres, reach_m) for x in grids]
    for grid in grids:
        found.append(grid.by_kind.around(table, kinds, NEAREST * scale, centres, reach_m))
        found.append(grid.highlights.around(table, kinds, HIGHLIGHTS * scale, centres, reach_m))
    return found


def _passing_nearby(search: Search, reach_m: float, scale: int) -> Grids | None:
    """Enough places of a broad selection, since listing all would cost several answers."""
    index, selection = search.place_index, search.selection
    if not (selection and selection.at_most > MANY and len(search.profile.centres)):
        return None
    wider = scale * math.ceil(2 * len(index.public.by_kind.rows) / selection.at_most)
    while NEAREST * wider < selection.at_most // 2:
        rows = np.concatenate(_nearest_in([index.public], search, reach_m, wider))
        if len(rows := np.unique(rows[selection.passes(rows)])) >= NEAREST * scale:
            return index.grids_of(search.world, rows)
        wider *= 4
    return None


@compiled
def _distinct(places: np.ndarray) -> np.ndarray:
    """In the order in which they first come."""
    numbers, count = numbered(places)
    found = np.empty(count, np.int32)
    for i in range(len(places)):
        found[numbers[i]] = places[i]
    return found


@compiled
def _rough_scores(
    found: np.ndarray, certain: int, table: np.ndarray, masks: tuple, around: tuple
) -> np.ndarray:
    """A rough score, to choose among thousands: infinite for the first few, and 0 if unfit."""
    (is_wanted, is_known), (own, here, weight_of_here) = masks, around
    rough, most = np.zeros(len(found)), 1e-12
    for entry in found:
        most = max(most, entry.user_cf)
    for i in range(len(found)):
        entry = found[i]
        place = table[entry.place]
        if is_known[entry.place] or not is_wanted[place.guide_category]:
            continue
        if i < certain:
            rough[i] = np.inf
        elif entry.visitors:
            nearness = 1e-3 if len(here) else 1.0
            for spot in here:
                nearness += weight_of_here / (1 + apart_km2(place, spot))
            for seed in own:
                nearness += seed.presence / (1 + apart_km2(place, seed))
            liking = 0.05 + entry.user_cf / most + 10 * entry.moves
            pull = nearness if len(own) else nearness * math.sqrt(nearness)
            rough[i] = (entry.trend + 0.2 * entry.visitors) * liking * pull
    return rough


@compiled
def _keep_in_range(
    rough: np.ndarray, found: np.ndarray, table: np.ndarray, been: np.ndarray, range_km: float
) -> None:
    chord2 = (2 * EARTH_RADIUS_KM * math.sin(min(range_km / EARTH_RADIUS_KM, math.pi) / 2)) ** 2
    for i in range(len(found)):
        if rough[i]:
            for own in been:
                if apart_km2(table[found[i].place], own) <= chord2:
                    break
            else:
                rough[i] = 0
