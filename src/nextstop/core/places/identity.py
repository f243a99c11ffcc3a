"""Whether two descriptions are of one real place. Every pair of sources is judged by `match`.

A wrong match hides a real place, so a doubtful pair stays two.
"""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from nextstop.core.geo import EARTH_RADIUS_M, Position, apart_m, unit_vectors
from nextstop.core.history.timeline import HOME, SPOT_PREFIX, STAND_IN_PREFIX, WORK, StoredPlace
from nextstop.core.places.folding import fold
from nextstop.core.places.kinds import kind_of
from nextstop.core.places.listings import OPENSTREETMAP_ID, Listing
from nextstop.core.places.outlines import outside_m, width_m
from nextstop.core.places.twins import ANY_SIGHT, BARE_BUILDING
from nextstop.core.records.places import Place

SAME_ID_M = 300
SAME_ADDRESS_M = 150
ROUGH_NAME_M = 150
SAME_NAME_M = 50
LIKE_NAME_M = 30  # "Ekberg" and "Café Ekberg"
SAME_DOOR_M = 15  # also for two house numbers, since a corner house has both
NAMESAKES = 8  # the nearest places of one name that are compared
# Kinds that catalogues give to one and the same place.
_ALIKE = ({"food", "cafe", "nightlife"}, {"shopping", "errand", "health"}, {"outdoors", "sport"})
_SIGHTS = "worship", "outdoors", "sport"
_TRADES = frozenset(
    """the cafe caffe coffee kahvila restaurant restaurante ristorante restoran ravintola pizzeria
    bistro bar pub hotel hotelli hostel shop store museum musee museo oy ltd llc inc gmbh
    doo""".split()  # noqa: SIM905
)


class Description(NamedTuple):
    """Every id, name and position that a place has had, with today's first."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    positions: tuple[Position, ...]
    category: str | None = None
    address: str | None = None
    is_rough: bool = False  # from one person's data, whose names and pins are looser than a map's
    outline: str | None = None

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        told = cls(**values)
        positions = tuple((lat, lon) for lat, lon in told.positions)
        return told._replace(ids=tuple(told.ids), names=tuple(told.names), positions=positions)


class Basis(IntEnum):
    ID = 0
    NAME = 1


class Match(NamedTuple):
    """The lower of two is the surer."""

    basis: Basis
    away_m: float


def describe(place: Place, listings: Sequence[Listing] = ()) -> Description:
    """Of a catalogue's place, with what its sources have called it."""
    ids, names = [place.id], [place.name, *place.names.values()]
    positions = [(place.lat, place.lon)]
    for listing in listings:
        ids.append(listing.id)
        names += listing.values.get("name"), *listing.values.get("names", {}).values()
        positions.append((listing.values["lat"], listing.values["lon"]))
    named = tuple(dict.fromkeys(filter(None, names)))
    distinct = tuple(dict.fromkeys(ids)), named, tuple(dict.fromkeys(positions))
    return Description(*distinct, place.category, place.address, outline=place.outline)


def describe_listing(listing: Listing) -> Description:
    said = listing.values.get
    names = tuple(filter(None, (said("name"), *said("names", {}).values())))
    at = listing.values["lat"], listing.values["lon"]
    details = said("category"), said("address")
    return Description((listing.id,), names, (at,), *details, outline=said("outline"))


def describe_own(place: Place, file_id: str | None = None) -> Description:
    """Of a place in one person's data."""
    told, its_id = describe(place), file_id or place.id
    names = () if is_unnamed(place) else told.names
    return told._replace(
        ids=(its_id,), names=names, is_rough=not re.match(OPENSTREETMAP_ID, its_id)
    )


def describe_stored(stored: StoredPlace, listings: Sequence[Listing] = ()) -> Description:
    if stored.user_key is None:
        return describe(stored.place, listings)
    return describe_own(stored.place, stored.file_id)


def is_role(place: Place) -> bool:
    """Google names a place for the role that it had then, which says nothing after a move."""
    return place.private and place.name in (HOME, WORK) and not place.category


def is_unnamed(place: Place) -> bool:
    """Whether it is only a spot, which has at most the name of its area."""
    return not place.name or is_role(place) or place.id.startswith((STAND_IN_PREFIX, SPOT_PREFIX))


def match(a: Description, b: Description) -> Match | None:
    """How surely the two are one place, or None if they are not."""
    away_m = min(apart_m(x, y) for x, y in product(a.positions, b.positions))
    shares_id = not set(a.ids).isdisjoint(b.ids)
    if shares_id and away_m <= SAME_ID_M:
        return None if is_new_tenant(a, b) else Match(Basis.ID, away_m)
    if not shares_id and (a.outline or b.outline) and _is_on_namesake(a, b):
        return Match(Basis.NAME, min(away_m, SAME_NAME_M))
    if away_m > SAME_ADDRESS_M and not shares_id:
        return None
    pairs = product(map(_words, a.names), map(_words, b.names))
    reach_m = max((_reach_m(a, b, *names) for names in pairs), default=-1)
    if shares_id and reach_m >= 0:  # it has moved
        return Match(Basis.ID, away_m)
    return Match(Basis.NAME, away_m) if away_m <= reach_m else None


def best_match(sought: Description, among: Iterable[Description]) -> int | None:
    """The index of the surest match. Of equals, the first."""
    found = ((match(sought, other), i) for i, other in enumerate(among))
    return min(((x, i) for x, i in found if x), default=(None, None))[1]


def is_new_tenant(old: Description, new: Description) -> bool:
    """Whether two descriptions under one id differ wholly, in both name and kind."""
    if len(_kinds(old, new)) < 2 or not (old.names and new.names):
        return False
    return not share_a_word(old, new)


def share_a_word(a: Description, b: Description) -> bool:
    return not _keys(a, by_word=True).isdisjoint(_keys(b, by_word=True))


class NameIndex:
    """Finds, among many descriptions, the few pairs that are worth giving to `match`."""

    def __init__(self, described: Iterable[Description], by_word: bool = False) -> None:
        """Rough descriptions need `by_word`, on both sides."""
        rows, self._widths_m = array("d"), dict[int, float]()  # the latter for large places' rows
        for number, told in enumerate(described):
            if told.outline:
                for key in _keys(told, by_word=False):
                    self._widths_m[len(rows) // 4] = width_m(told.outline) + SAME_ADDRESS_M
                    rows.extend((number, hash(key) % 2**40, *told.positions[0]))
            for key, at in product(_keys(told, by_word), told.positions):
                rows.extend((number, hash(key) % 2**40, *at))
        numbers, keys, lat, lon = np.frombuffer(rows).reshape(-1, 4).T
        self._numbers = numbers.astype(np.int64)
        # A fourth dimension keeps different names further apart than any match.
        self._points = np.column_stack([unit_vectors(lat, lon) * EARTH_RADIUS_M, keys * 1e5])

    def pairs(self, other: Self) -> Iterator[tuple[int, int]]:
        """The numbers of a description here and of one there, in order."""
        if not (len(self._points) and len(other._points)):
            return
        from scipy.spatial import KDTree  # slow to import

        tree, found = KDTree(other._points, balanced_tree=False), []
        for start in range(0, len(self._points), 100_000):
            part = self._points[start : start + 100_000]
            _, rows = tree.query(part, NAMESAKES, distance_upper_bound=SAME_ADDRESS_M + 1)
            here, rank = np.nonzero(rows < len(other._points))
            own, theirs = self._numbers[start + here], other._numbers[rows[here, rank]]
            found.append((own << 32 | theirs)[(own != theirs) | (other is not self)])
        found += [own << 32 | theirs for own, theirs in self._across_outlines(other, tree)]
        if other._widths_m:
            tree = tree if other is self else KDTree(self._points, balanced_tree=False)
            found += [own << 32 | theirs for theirs, own in other._across_outlines(self, tree)]
        for pair in np.unique(np.concatenate(found)).tolist():
            yield divmod(pair, 2**32)

    def _across_outlines(self, other: Self, tree: Any) -> Iterator[tuple[int, np.ndarray]]:
        """Each large place's number, with those of its namesakes that may lie on it."""
        if rows := list(self._widths_m):
            near = tree.query_ball_point(self._points[rows], list(self._widths_m.values()))
            for own, found in zip(self._numbers[rows].tolist(), near, strict=True):
                theirs = other._numbers[found]
                yield own, theirs[(theirs != own) | (other is not self)]


def _reach_m(a: Description, b: Description, first: Sequence[str], second: Sequence[str]) -> float:
    """How far apart two places with these names may lie, and still be one. Below 0 if never."""
    kinds, words, others = _kinds(a, b), set(first), set(second)
    if not (first and second and _may_be_one(a, b)):
        return -1
    is_same, is_part = "".join(first) == "".join(second), words <= others or others <= words
    # A clinic is often named for its mall or its park, and friends are not to see a visit to it.
    is_clinic_too = len(kinds) > 1 and "health" in kinds
    if a.is_rough or b.is_rough:
        words, others = words - {"the"}, others - {"the"}
        is_part = (words <= others or others <= words) and bool((words & others) - _TRADES)
        is_part &= not is_clinic_too and (
            kinds == {"health"} or kind_of(" ".join(sorted(words ^ others))) != "health"
        )
        return ROUGH_NAME_M if is_same or is_part else -1
    if is_same or words == others:
        reach_m = LIKE_NAME_M if is_clinic_too else SAME_NAME_M
    elif is_part and _core(first) == _core(second) and len(kinds) < 2:
        reach_m = LIKE_NAME_M
    else:
        return -1
    street, other_street = (
        set(
            re.findall(
                r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d]+", (x.address or "").partition(",")[0].casefold()
            )
        )
        for x in (a, b)
    )
    numbers, other_numbers = (set(filter(str.isdecimal, x)) for x in (street, other_street))
    if numbers and street == other_street:
        return SAME_ADDRESS_M
    is_other_house = numbers and other_numbers and numbers.isdisjoint(other_numbers)
    return SAME_DOOR_M if is_other_house else reach_m


def _may_be_one(a: Description, b: Description) -> bool:
    """By their kinds. A map may have a sight as a point, and the church or park that it is."""
    kinds = _kinds(a, b)
    if len(kinds) < 2 or any(kinds <= x for x in _ALIKE):
        return True
    categories = {a.category, b.category}
    is_mapped = all(re.match(OPENSTREETMAP_ID, x.ids[0]) for x in (a, b))
    is_sight = ANY_SIGHT in categories and not kinds.isdisjoint(_SIGHTS)
    return is_mapped and (is_sight or BARE_BUILDING in categories)


def _is_on_namesake(a: Description, b: Description) -> bool:
    """Only the whole name counts, since a park's café and its gates are named after it."""
    if not _may_be_one(a, b) or _names(a).isdisjoint(_names(b)):
        return False
    # A signpost or a bus stop may have a park's name, and no kind that tells them apart.
    if (kind_of(a.category) == "other") != (kind_of(b.category) == "other") and not (
        a.is_rough or b.is_rough
    ):
        return False
    margin_m = 0 if a.outline and b.outline else SAME_DOOR_M  # two parts each keep their outline
    return any(
        x.outline and outside_m(x.outline, y.positions[0]) <= margin_m for x, y in ((a, b), (b, a))
    )


def _names(told: Description) -> set[str]:
    return {"".join(x for x in _words(name) if x != "the") for name in told.names} - {""}


def _kinds(a: Description, b: Description) -> set[str]:
    return {kind for x in (a, b) if (kind := kind_of(x.category)) and kind != "other"}


def _keys(told: Description, by_word: bool) -> set[str]:
    """Two descriptions that match by name share one of these."""
    names = [words for name in told.names if (words := _words(name))]
    keys = set(map(_core, names))
    return keys.union(*(set(words) - _TRADES for words in names)) if by_word else keys


def _core(words: Sequence[str]) -> str:
    return "".join([word for word in words if word not in _TRADES] or words)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(fold(name).split())
