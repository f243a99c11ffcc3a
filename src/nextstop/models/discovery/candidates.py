"""The few hundred places that are worth scoring, out of a catalogue of any size."""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.world import World
from nextstop.models.discovery.collaborative import CrowdView, evidence_for, view_of
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.profile import Profile, profile_of
from nextstop.models.discovery.topics import NO_KIND
from nextstop.models.kernels import apart_km2
from nextstop.models.query import Query

REACH_M = 50_000.0
NEAREST = 105  # of all the kinds asked for, shared among the user's centres
OF_FAVOURITES, HIGHLIGHTS = 40, 28
POPULAR_READ = 700  # near all the centres together
FROM_THE_CROWD = 110
NEARNESS_PLACES = 10  # of the user's own
LATEST_VISITS = 2000  # the crowd's, for someone with no position


class Search(NamedTuple):
    """What is asked for, and what is known of whoever asks."""

    world: World
    place_index: PlaceIndex
    query: Query
    profile: Profile
    crowd: CrowdView
    kinds: np.ndarray  # the codes of those that are wanted
    topics: np.ndarray  # if there are any, just these are wanted

    def visited(self) -> list[int]:
        own = self.profile.places
        return list(own["place"][own["visits"] > 0].tolist())

    def wants(self, places: np.ndarray) -> np.ndarray:
        return np.asarray(self.wanted_categories()[self.world.places.table["category"][places]])

    def wanted_categories(self) -> np.ndarray:
        is_wanted = np.zeros(NO_KIND + 1, bool)
        is_wanted[self.kinds] = True
        by_category = is_wanted.take(self.place_index.kinds)
        if len(self.topics):
            by_category &= np.isin(self.place_index.topics, self.topics)
        return by_category


def search_of(world: World, query: Query, kinds: np.ndarray, topics: np.ndarray) -> Search:
    index = PlaceIndex.of(world)
    profile = profile_of(world, index, query)
    return Search(
        world,
        index,
        query,
        profile,
        view_of(world, query, index.day_at(world, query.now_s)),
        kinds,
        topics,
    )


def candidates(
    search: Search, listed: np.ndarray, reach_m: float, scale: int = 1, visited_too: bool = False
) -> np.ndarray:
    """EVIDENCE for places of the wanted kinds, `query.extra` among them. None is filtered yet."""
    world, index, query, profile, crowd, kinds, topics = search
    table, centres = world.places.table, profile.centres
    grids = [index.public, *([index.grids_of(world, listed)] if len(listed) else [])]

    if len(centres):
        liked, count = (topics, NEAREST) if len(topics) else (profile.favourites, OF_FAVOURITES)
        sure = [x.by_topic.around(table, liked, count * scale, centres, reach_m) for x in grids]
        for grid in () if len(topics) else grids:
            sure.append(grid.by_kind.around(table, kinds, NEAREST * scale, centres, reach_m))
            sure.append(grid.highlights.around(table, kinds, HIGHLIGHTS * scale, centres, reach_m))
        known = index.day_at(world, query.now_s).visited
        popular = known.around(table, kinds, POPULAR_READ * scale, centres, reach_m)
    else:
        sure = [
            (x.by_topic if len(topics) else x.by_kind).first_of(
                topics if len(topics) else kinds, OF_FAVOURITES * scale
            )
            for x in grids
        ]
        popular = crowd.arrays.visits["place"][: crowd.rows][-LATEST_VISITS * scale :]
    certain = np.array(list(dict.fromkeys(np.concatenate([query.extra, *sure]).tolist())), np.int32)
    found = evidence_for(crowd, profile.places, np.concatenate([certain, popular]), index.slots)
    is_known = np.zeros(len(table), bool)
    is_known[world.visits["place"][query.history[: 0 if visited_too else None]]] = True
    around = (
        profile.places[: 0 if query.near else NEARNESS_PLACES],
        profile.here,
        1.0 if query.near else 0.1,
    )
    rough = _rough_scores(
        found, len(certain), table, (search.wanted_categories(), is_known), around
    )
    least = 0.0
    if len(rough) > (room := len(certain) + FROM_THE_CROWD * scale):
        least = np.partition(rough, -room - 1)[-room - 1]
    return found.compress(rough > least)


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
        if is_known[entry.place] or not is_wanted[place.category]:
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
