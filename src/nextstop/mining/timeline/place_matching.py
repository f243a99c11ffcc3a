"""Which place each of an area's stops was at."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m
from nextstop.core.history.timeline import HOME, SPOT_PREFIX, Evidence, StoredPlace
from nextstop.core.local_time import HOUR_S
from nextstop.core.places.identity import (
    SAME_DOOR_M,
    SAME_ID_M,
    best_match,
    describe,
    describe_own,
    describe_stored,
    is_role,
    match,
)
from nextstop.core.places.kinds import is_residential
from nextstop.core.places.outlines import area_m2, holds
from nextstop.core.places.tenants import gave_way_s, is_former
from nextstop.core.records.places import Place
from nextstop.mining.areas import RADIUS_M
from nextstop.mining.timeline.categories import (
    is_district,
    is_fixture,
    is_lived_or_worked_at,
    is_street_or_district,
)
from nextstop.mining.timeline.large_places import are_days_out, enclosing
from nextstop.mining.timeline.stops import LONG_STAY_S

# Takes lat, lon, radius_m and count. Beyond those, it also gives places whose outlines come near.
Nearby = Callable[[float, float, float, int], list[Place]]

CLEARLY_AT_M = 40
AT_THE_DOOR_M = 20
LABEL_M = 75
PRECEDENT_M = 50
NEAR_M = 250
DISTRICT_M = 1000  # no place further than this from an area has any bearing on it
AROUND = 30
HALF_DAY_S = 6 * HOUR_S
CORRECTED = int(Evidence.EDIT)
BY_USER = int(Evidence.CHECK_IN | Evidence.EDIT)


class Surroundings:
    """The catalogue as one user sees it: public places, and those that they listed themselves."""

    def __init__(self, nearby: Nearby, listed: Nearby | None = None) -> None:
        self._nearby, self._listed = nearby, listed

    def around(self, at: Position, radius_m: float = NEAR_M) -> list[Place]:
        """Nearest first. A former tenant is left out where its successor stands for it."""
        return _without_formers(self._all_around(at, radius_m))

    def large(self, at: Position) -> list[Place]:
        """The places whose outlines may hold a stay around here, smallest first."""
        found = [x for x in self._found(at, NEAR_M) if x.outline]
        found = [x for x in _without_formers(found) if not is_district(x.category)]
        return sorted(found, key=lambda place: (area_m2(place.outline), identity(place)))

    def formers(self, place: Place) -> list[tuple[int, Place]]:
        """The earlier tenants of a place, oldest first, each with when it gave way."""
        around = self._all_around(position(place), NEAR_M)
        found = ((gave_way_s(x, place), x) for x in around if is_former(x.id))
        return sorted(((until_s, x) for until_s, x in found if until_s), key=lambda x: x[0])

    def _all_around(self, at: Position, radius_m: float) -> list[Place]:
        found = self._found(at, radius_m)
        found = [x for x in found if not x.outline or apart_m(at, position(x)) <= radius_m]
        if self._listed is not None:
            found.sort(key=lambda place: apart_m(at, position(place)))
        return found[:AROUND]

    def _found(self, at: Position, radius_m: float) -> list[Place]:
        listed = self._listed(*at, radius_m, AROUND) if self._listed else []
        return [*self._nearby(*at, radius_m, AROUND), *sorted(listed, key=identity)]

    def twin(self, stored: StoredPlace) -> Place:
        """The catalogue's entry for a place that a person's own file names, or else that place."""
        place = stored.place
        if stored.user_key is None or _is_home(place) or is_spot(place):
            return place
        around = [*self._all_around(position(place), SAME_ID_M), *self.large(position(place))]
        best = best_match(describe_stored(stored), map(describe, around))
        return place if best is None else around[best]

    def name_near(self, at: Position) -> str | None:
        named = (place for place in self.around(at) if place.name)
        wider = (p for p in self.around(at, DISTRICT_M) if is_street_or_district(p.category))
        found = next(named, None) or next((place for place in wider if place.name), None)
        return f"near {found.name}" if found else None


@dataclass(frozen=True)
class AreaStops:
    stops: np.ndarray
    centre: Position
    role: str | None
    is_named: bool
    precedents: Mapping[int, Place]  # corrections that later stays follow, by the stop's row


def places_of(
    area: AreaStops, claims: Mapping[int, StoredPlace], surroundings: Surroundings
) -> list[Place | None]:
    """The place of each stop. None is the stand-in for the area."""
    rows = area.stops[["start_s", "end_s", "lat", "lon", "radius_m", "place", "evidence"]].tolist()
    lengths_s = [end_s - start_s for start_s, end_s, *_ in rows]
    is_base = area.role is not None or is_lived_in(lengths_s)
    named = _unified([claims[key] for key in {row[5] for row in rows} if key], surroundings)
    places: list[Place | None] = [None] * len(rows)
    undecided, own, by_user = [], [], set()
    for i, (*_, key, evidence) in enumerate(rows):
        place = named.get(key)
        if evidence & BY_USER or i in area.precedents:
            by_user.add(i)
        if place and place.id.startswith(SPOT_PREFIX):
            own.append(i)
        elif place and (i in by_user or (place.name and not is_role(place) and not is_base)):
            places[i] = place
        elif place and place.name and not is_role(place) and lengths_s[i] < LONG_STAY_S:
            places[i] = place  # a visit to the café downstairs, by the export's word
        else:
            undecided.append(i)
    told = [named[row[5]] for row in rows if row[5] and not is_spot(named[row[5]])]

    matched: dict[int, Place] = {}
    is_claimed = area.is_named or bool(own) or any(map(_is_home, told))
    is_own = is_base or is_claimed
    around = surroundings.around(area.centre)
    if not is_own:
        # A nameless export's pin is often the very place, wherever the fixes were.
        pins = {key: position(place) for key, place in named.items()}
        at_pin = {x: clearly_at([at], surroundings.around(at))[0] for x, at in pins.items()}
        for i in undecided:
            places[i] = at_pin.get(rows[i][5]) if lengths_s[i] <= HALF_DAY_S else None
        sharp = [i for i in undecided if rows[i][4] < RADIUS_M and lengths_s[i] <= HALF_DAY_S]
        matched = _matched({i: rows[i][2:4] for i in sharp}, area.centre, around)
        for i, place in enumerate(places):
            if place and i not in by_user and place.private and place not in around:
                places[i] = _at_same_door(place, around) or place

    if is_own:
        usual = [None if row[6] & CORRECTED else named.get(row[5]) for row in rows]
        usual = [None if place is None or is_spot(place) else place for place in usual]
        default = _own_place(usual, lengths_s, is_base)
    else:
        default = _commonest(places) or _commonest(matched.values()) or _commonest(told)
        if default and default.private and default not in around:
            # An export's own word for the spot counts for more than a position.
            matched = matched if not default.name else {}
    labels = (p for p in around if p.private and not p.category)
    label = next((p for p in labels if apart_m(area.centre, position(p)) <= LABEL_M), None)
    if label and (default is None or not default.name):
        default = label

    # The user's own word for the spot counts for more than an outline.
    is_told = default is not None and default.name and (label or default in told)
    large = [] if is_claimed or area.role or is_told else surroundings.large(area.centre)
    if large and (not is_base or are_days_out(area.stops, HALF_DAY_S)):
        inside = {i: x for i in undecided if (x := enclosing(rows[i][2:4], rows[i][4], large))}
        for i, host in inside.items():
            if lengths_s[i] > HALF_DAY_S and not are_days_out(area.stops[i : i + 1], HALF_DAY_S):
                continue
            is_sharp = rows[i][4] < RADIUS_M and not is_base and lengths_s[i] <= HALF_DAY_S
            matched[i] = _within(host, rows[i][2:4], matched.get(i), around) if is_sharp else host

    # At Home or Work, only a stay of the usual length speaks for the others.
    usual_s = min(LONG_STAY_S, np.median([x for x in lengths_s if x]) / 2) if area.precedents else 0
    precedents = [
        (row, place)
        for row, place in area.precedents.items()
        if (not is_base or lengths_s[row] >= usual_s)
        and (area.role != HOME or not place.category or is_lived_or_worked_at(place.category))
    ]
    for i in own:
        places[i] = default
    for i in undecided:
        place = places[i] or matched.get(i)
        for row, corrected in reversed(precedents):
            if row < i and (not place or apart_m(rows[row][2:4], rows[i][2:4]) <= PRECEDENT_M):
                places[i] = default if is_spot(corrected) else corrected
                break
        else:
            places[i] = place or default
    return [None if place and is_spot(place) else place for place in places]


def is_lived_in(lengths_s: Sequence[int]) -> bool:
    """Where someone often stays for many hours, the café downstairs gets none of the visits."""
    stays_s = [length_s for length_s in lengths_s if length_s]
    return 4 * sum(length_s > HALF_DAY_S for length_s in stays_s) >= max(len(stays_s), 1)


def clearly_at(spots: Sequence[Position], around: Sequence[Place]) -> list[Place | None]:
    """For each spot, the place that is close, and much closer than any other."""
    if not around or not spots:
        return [None] * len(spots)
    lat, lon = np.transpose(spots)[:, :, None]
    away_m = distance_m(lat, lon, *np.transpose([position(place) for place in around]))
    ranked = np.sort(np.column_stack([away_m, np.full(len(spots), np.inf)]), axis=1)
    is_clear = (ranked[:, 0] <= CLEARLY_AT_M) & (ranked[:, 1] >= 1.5 * ranked[:, 0] + 10)
    return [around[i] if i >= 0 else None for i in np.where(is_clear, away_m.argmin(axis=1), -1)]


def position(place: Place) -> Position:
    return place.lat, place.lon


def identity(place: Place) -> tuple[bool, str, str, float, float]:
    """An order among places that does not depend on the door by which they came."""
    return not place.name, place.name or "", place.category or "", place.lat, place.lon


def is_spot(place: Place) -> bool:
    return place.id.startswith(SPOT_PREFIX)


def _is_home(place: Place) -> bool:
    return is_role(place) or is_residential(place.category)


def _unified(claims: list[StoredPlace], surroundings: Surroundings) -> dict[int, Place]:
    """One place for all that an area's files know by one id, and for exports by one name."""
    found = {}
    firsts: dict[str | None, Place] = {}
    for stored in sorted(claims, key=lambda stored: (identity(stored.place), stored.file_id or "")):
        place = stored.place
        if stored.user_key is not None and not is_spot(place):
            alike = (p for p in firsts.values() if _is_same_place(p, place))
            place = firsts.setdefault(
                stored.file_id, next(alike, None) or surroundings.twin(stored)
            )
        found[stored.key] = place
    return found


def _is_same_place(a: Place, b: Place) -> bool:
    return match(describe_own(a), describe_own(b)) is not None


def _matched(
    stays: Mapping[int, Position], centre: Position, around: Sequence[Place]
) -> dict[int, Place]:
    """Either the stays of an area are at catalogue places or none is, so that noise splits none."""
    close = [p for p in around if apart_m(centre, position(p)) <= 2 * RADIUS_M]
    close = [place for place in close if not is_street_or_district(place.category)]
    spots = Counter(stays.values())
    *at_spots, at_centre = clearly_at([*spots, centre], close)
    found = set(filter(None, at_spots))
    if 3 * sum(n for n, place in zip(spots.values(), at_spots, strict=True) if place) < len(stays):
        found = {at_centre} if at_centre else set()
    if not (chosen := sorted(found, key=identity)):
        return {}
    at_spot = {at: _nearest(at, chosen) if len(chosen) > 1 else chosen[0] for at in spots}
    return {i: at_spot[at] for i, at in stays.items()}


def _within(host: Place, at: Position, matched: Place | None, around: Sequence[Place]) -> Place:
    """A café in a park is still a café, but one across the street takes none of its stays."""
    (nearest,) = clearly_at([at], [x for x in around if not is_fixture(x.category)])
    for place, reach_m in (matched, 1.5 * CLEARLY_AT_M), (nearest, AT_THE_DOOR_M):
        if place is None or is_fixture(place.category) or is_street_or_district(place.category):
            continue
        if place.outline and holds(place.outline, at):
            continue  # the host is the smallest that holds the stay
        is_inside = not place.outline and holds(host.outline or "", position(place))
        if apart_m(at, position(place)) <= (reach_m if is_inside else AT_THE_DOOR_M):
            return place
    return host


def _without_formers(found: list[Place]) -> list[Place]:
    if formers := [place for place in found if is_former(place.id)]:
        gone = [x for x in formers if any(gave_way_s(x, y) is not None for y in found)]
        return [place for place in found if place not in gone]
    return found


def _nearest(at: Position, places: Sequence[Place]) -> Place:
    return min(places, key=lambda place: apart_m(at, position(place)))


def _at_same_door(place: Place, around: Sequence[Place]) -> Place | None:
    """Two names may differ for one shop, but a door or so apart they may be two shops."""
    (other,) = clearly_at([position(place)], around)
    is_same = other and (not other.name or apart_m(position(place), position(other)) <= SAME_DOOR_M)
    return other if is_same else None


def _own_place(
    places: Sequence[Place | None], lengths_s: Sequence[int], is_base: bool
) -> Place | None:
    """The place that is the area itself, if the user's own evidence names one."""
    if not is_base:
        main = _commonest(places)
        is_main = main and (main.private or 2 * places.count(main) >= len(places))
        return main if is_main else None
    fitting = []
    for place, length_s in zip(places, lengths_s, strict=True):
        if place is None:
            continue
        is_unknown = place.private and not place.category
        if (
            _is_home(place)
            or (is_unknown and (length_s >= LONG_STAY_S or not place.name))
            or (is_lived_or_worked_at(place.category) and length_s >= LONG_STAY_S)
        ):
            fitting.append(place)
    return _commonest(fitting)


def _commonest(places: Iterable[Place | None]) -> Place | None:
    counts = Counter(filter(None, places))
    return min(counts, key=lambda place: (-counts[place], identity(place)), default=None)
