"""Places for the user and some friends together: to everyone's taste, and fair to reach.

A friend's taste and whereabouts come from the list of places that the user can see anyway.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m, positions_of, unit_vectors
from nextstop.core.world import Personal, World
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.topics import NO_KIND, NO_TOPIC
from nextstop.models.query import Query
from nextstop.models.serving.reasons import format_distance

SAME_REGION_M = 100_000  # someone with no place this close is visiting, and can come anywhere
UNFAIRNESS, SLACK_M = 4.0, 3000
TASTE, KIND_AS_TOPIC, ANYONE = 0.6, 0.3, 0.05
DOUBT = 3  # places, which keep a short list from showing a strong taste
TOPICS_EACH = 3


class Group(NamedTuple):
    friends: Mapping[str, np.ndarray]  # each one's places
    bases: np.ndarray  # latitude and longitude: the middle of where each member goes
    centre: Position | None  # where the longest way from a base is shortest
    has_every_base: bool

    def topics(self, world: World) -> np.ndarray:
        """Each friend's commonest."""
        found = []
        for own in self.friends.values():
            topics = PlaceIndex.of(world).topics[world.places.table["guide_category"][own]]
            topics, counts = np.unique(topics[topics != NO_TOPIC], return_counts=True)
            found.append(topics[np.argsort(-counts, kind="stable")[:TOPICS_EACH]])
        return np.concatenate(found)

    def logits(self, world: World, places: np.ndarray) -> np.ndarray:
        """Whoever would like a place least, or has furthest to come, counts most."""
        sizes = np.array([len(own) for own in self.friends.values()])
        added = np.zeros(len(places))
        if sizes.any():
            of_kind = self._counts(world, PlaceIndex.of(world).kinds, NO_KIND, places)
            share = (self._alike(world, places) + KIND_AS_TOPIC * of_kind) / (
                sizes[:, None] + DOUBT
            )
            taste = np.log1p(share[sizes > 0] / ANYONE)
            added += TASTE * (taste.min(axis=0) + taste.mean(axis=0)) / 2
        if self.centre is not None:
            least_m = distance_m(*self.centre, *self.bases.T).max()
            excess_m = self._longest_way_m(world, places) - least_m
            added -= UNFAIRNESS * np.log1p(np.maximum(excess_m, 0) / (least_m + SLACK_M))
        return added

    def reasons(self, world: World, places: np.ndarray) -> list[list[str]]:
        been = np.array([np.isin(places, own) for own in self.friends.values()])
        found = []
        for others, way_m in zip(
            (self._alike(world, places) - been).T.tolist(),
            self._longest_way_m(world, places).tolist(),
            strict=True,
        ):
            names = [name for name, count in zip(self.friends, others, strict=True) if count > 0]
            who = " and ".join(names) if len(names) < 3 else f"{len(names)} of your group"
            verb = "has" if len(names) == 1 else "have"
            found.append([f"{who} {verb} been somewhere like it"] if names else [])
            if self.has_every_base:
                found[-1].append(
                    f"Within {format_distance(way_m)} of each one's usual part of town"
                )
        return found

    def _longest_way_m(self, world: World, places: np.ndarray) -> np.ndarray:
        spots = world.places.table[places][:, None]
        away_m = distance_m(spots["lat"], spots["lon"], *self.bases.T)
        return np.asarray(away_m.max(axis=1, initial=0))

    def _alike(self, world: World, places: np.ndarray) -> np.ndarray:
        """For each friend and place, how many of the friend's places have its topic."""
        return self._counts(world, PlaceIndex.of(world).topics, NO_TOPIC, places)

    def _counts(self, world: World, codes: np.ndarray, none: int, places: np.ndarray) -> np.ndarray:
        categories = world.places.table["guide_category"]
        wanted, counts = codes[categories[places]], []
        for own in self.friends.values():
            theirs = np.sort(codes[categories[own]])
            counts.append(theirs.searchsorted(wanted, "right") - theirs.searchsorted(wanted))
        return np.asarray(np.array(counts) * (wanted != none))


def group_of(world: World, query: Query, friends: Mapping[str, np.ndarray]) -> Group:
    """The user's own base is `near`, or else the middle of their places around their last visit."""
    hidden = world.personal.get(query.user, Personal()).hidden
    own = np.setdiff1d(world.visits["place"][query.history], np.array(hidden, int))
    region = query.position(world)
    if region is None and len(theirs := np.concatenate([*friends.values()])):
        region = _nearest_to_middle(world, theirs)
    if region is None:
        return Group(friends, np.zeros((0, 2)), None, False)
    found = [query.near or _base(world, own, region)]
    found += [_base(world, places, region) for places in friends.values()]
    bases = np.array([base for base in found if base] or [region])
    return Group(friends, bases, _centre(bases), all(found))


def towards(origin: Position, target: Position, most_m: float) -> Position:
    """The target, or as far as one gets from the origin."""
    share = min(most_m / max(apart_m(origin, target), 1), 1)
    return _position((1 - share) * unit_vectors(*origin) + share * unit_vectors(*target))


def _base(world: World, places: np.ndarray, region: Position) -> Position | None:
    spots = world.places.table[places]
    spots = spots[distance_m(*region, spots["lat"], spots["lon"]) <= SAME_REGION_M]
    if not len(spots):
        return None
    return _position(np.median(unit_vectors(spots["lat"], spots["lon"]), axis=0))


def _nearest_to_middle(world: World, places: np.ndarray) -> Position:
    """A real place, since the middle of two cities is in neither."""
    spots = world.places.table[places]
    points = unit_vectors(spots["lat"], spots["lon"])
    return world.places.position(places[((points - np.median(points, 0)) ** 2).sum(1).argmin()])


def _centre(bases: np.ndarray) -> Position:
    """Of the smallest circle round them, by Bădoiu and Clarkson's steps towards the furthest."""
    points = unit_vectors(*bases.T)
    centre = points[0]
    for step in range(2, 42):
        centre = centre + (points[((points - centre) ** 2).sum(axis=1).argmax()] - centre) / step
    return _position(centre)


def _position(vector: np.ndarray) -> Position:
    lat, lon = positions_of(vector)
    return float(lat), float(lon)
