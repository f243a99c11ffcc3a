"""From a user's stops, edits and the catalogue to their visits and areas: a pure function."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m, positions_of, unit_vectors
from nextstop.core.history.timeline import HOME, WORK, EditRow, Evidence, StoredPlace
from nextstop.core.limits import HIDDEN_M
from nextstop.core.local_time import DAY_S, HOUR_S, offset_at, zone_at
from nextstop.core.places.identity import SAME_ID_M, is_role
from nextstop.core.places.kinds import is_residential
from nextstop.core.records.places import Place
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.mining.areas import (
    RADIUS_M,
    Clusters,
    Unnamed,
    find_roles,
    group_stops,
    members_of,
    unique_names,
)
from nextstop.mining.areas.roles import FORMER_WORK
from nextstop.mining.timeline.categories import is_for_long_stays
from nextstop.mining.timeline.edits import KeptArea, edited, stops_kept
from nextstop.mining.timeline.place_matching import (
    BY_USER,
    AreaStops,
    Surroundings,
    clearly_at,
    identity,
    is_lived_in,
    is_spot,
    places_of,
    position,
)
from nextstop.mining.timeline.stops import EARLY_S, LATE_S, LONG_STAY_S

# An arrival at an area, and the time there. The end equals the start where it is not known.
PRESENCE = np.dtype([("start_s", "i8"), ("end_s", "i8"), ("offset_s", "i8")])
VAGUE_AREA_M = 500.0
WORKPLACE_M = 50.0


class TimelineVisit(NamedTuple):
    start_s: int
    end_s: int
    offset_s: int
    area: int
    place: Place | None  # None for the area's stand-in
    evidence: int
    resumes_s: int


class TimelineArea(NamedTuple):
    lat: float
    lon: float
    reach_m: float | None  # how far its centre may be off, if that is far
    zone: str
    name: str
    role: str | None
    is_named: bool  # by the user
    hidden: bool
    places: frozenset[Place]  # all that were visited there and, if it is hidden, those beside them
    own_places: frozenset[Place]  # those that are the area itself
    named_places: frozenset[Place]  # those that show the area's name

    @property
    def workplaces(self) -> list[Place]:
        """The public places at which the user may work, or have worked."""
        if self.role not in (WORK, FORMER_WORK) and self.name != WORK:
            return []
        at_door = {x for x in self.places if apart_m(self[:2], position(x)) <= WORKPLACE_M}
        return [place for place in at_door | self.own_places if not place.private]


@dataclass(frozen=True)
class Timeline:
    visits: list[TimelineVisit]  # in time order
    areas: list[TimelineArea]
    area_of_edit: dict[EditRow, int]  # for names and hidden spots that lie at one

    def area_near(self, at: Position) -> TimelineArea | None:
        nearest = min(self.areas, key=lambda area: apart_m(at, area[:2]), default=None)
        is_near = nearest and apart_m(at, nearest[:2]) <= (nearest.reach_m or RADIUS_M)
        return nearest if is_near else None

    @property
    def presences(self) -> np.ndarray:
        return self._arrivals[0]

    @property
    def labels(self) -> np.ndarray:
        """The area of each presence."""
        return self._arrivals[1]

    @cached_property
    def _arrivals(self) -> tuple[np.ndarray, np.ndarray]:
        """Moving within an area, or coming back to it from a brief stop, is no new arrival."""
        rows: list[list[int]] = []
        latest: dict[int, list[int]] = {}
        for start_s, end_s, offset_s, area, _, _, resumes_s in self.visits:
            last = latest.get(area)
            lone = (end_s == start_s) + (last is not None and last[1] == last[0])
            slack_s = (1, EARLY_S, -1)[lone]  # two check-ins are always two arrivals
            if last and (resumes_s == last[1] or start_s - last[1] <= slack_s):
                last[1] = end_s
                continue
            rows.append([start_s, end_s, offset_s, area])
            latest[area] = rows[-1]
        presences = np.array([tuple(row[:3]) for row in rows], PRESENCE)
        return presences, np.array([row[3] for row in rows], np.int64)


def settled_end_s(stop: np.void) -> int:
    """How much of the latest stop bears on the rest, so that most fixes change only its end."""
    start_s, end_s = int(stop["start_s"]), int(stop["end_s"])
    if not stop["evidence"] & Evidence.FIXES:
        return end_s
    return min(end_s, start_s + (end_s - start_s) // LONG_STAY_S * LONG_STAY_S + 1)


def build_timeline(
    stops: np.ndarray,
    edits: Sequence[EditRow],
    claims: Mapping[int, StoredPlace],
    surroundings: Surroundings,
) -> Timeline:
    """`edits` are oldest first. `claims` has every place that a stop or an edit names."""
    stops, precedents, alone, in_areas, corrected = edited(stops, edits, claims)
    if not len(stops):
        return Timeline([], [], {})
    last_end_s = int(stops["end_s"][-1])
    stops["end_s"][-1] = settled_end_s(stops[-1])
    _gather_variants(stops, claims)
    _place_by_fixes(stops)
    clusters = group_stops(stops, partial(_is_shop, stops, claims, surroundings))
    clusters = _with_kept_areas(clusters, in_areas)
    members = members_of(clusters.labels)
    centres = list(zip(clusters.lat.round(6).tolist(), clusters.lon.round(6).tolist(), strict=True))
    roles = _roles(stops, clusters.labels, claims)
    for edit in (edit for edit in edits if edit.kind == "kept_role"):
        for row in stops_kept(edit, stops):
            if edit.name in (HOME, WORK) and edit.name not in roles.values():
                roles.setdefault(int(clusters.labels[row]), edit.name)
    is_vague = np.bincount(clusters.labels, stops["radius_m"] < RADIUS_M) == 0
    pins = _pins(stops, clusters.labels, claims)
    area_of_edit = _areas_of(edits, clusters, is_vague, pins)
    given = {area: e.name for e, area in area_of_edit.items() if e.kind == "named_area"}
    hidden = {area for edit, area in area_of_edit.items() if edit.kind == "hidden_area"}

    followed: dict[int, dict[int, Place]] = {}
    for row, key in precedents:
        label = int(clusters.labels[row])
        number = int(np.searchsorted(members[label], row))
        followed.setdefault(label, {})[number] = surroundings.twin(claims[key])
    places = np.full(len(stops), None, object)
    for label, rows in enumerate(members):
        has = roles.get(label), label in given, followed.get(label, {})
        places[rows] = places_of(AreaStops(stops[rows], centres[label], *has), claims, surroundings)
    for row, key in alone.items():
        places[row] = surroundings.twin(claims[key]) if key else None
    stops["evidence"][corrected] |= Evidence.EDIT
    _give_to_former_tenants(stops, places, surroundings)

    stops["end_s"][-1] = last_end_s
    zones = [zone_at(*centre) for centre in centres]
    visits = _visits(stops, clusters.labels.tolist(), places.tolist(), zones)
    counts = [Counter(places[rows].tolist()) for rows in members]
    firsts_s = [int(stops["start_s"][rows[0]]) for rows in members]
    names = unique_names(
        [
            Unnamed(
                centres[label],
                (first_s + offset_at(zones[label], first_s)) // DAY_S,
                len(members[label]),
                given.get(label),
                roles.get(label),
                _name_from_places(counts[label]) or surroundings.name_near(centres[label]),
                label in hidden,
            )
            for label, first_s in enumerate(firsts_s)
        ]
    )
    areas = [
        _area(
            centres[i],
            VAGUE_AREA_M if is_vague[i] else None,
            zones[i],
            names[i],
            roles.get(i),
            i in given,
            i in hidden,
            counts[i],
        )
        for i in range(len(centres))
    ]
    for label, at in [*pins, *((label, centres[label]) for label in hidden)]:
        if label in hidden:
            there = areas[label].places | {*surroundings.around(at, HIDDEN_M)}
            areas[label] = areas[label]._replace(places=there)
    return Timeline(visits, areas, area_of_edit)


def _gather_variants(stops: np.ndarray, claims: Mapping[int, StoredPlace]) -> None:
    """Where a newer file has moved a place a little, all its stops go to one of the positions."""
    firsts: dict[str, list[StoredPlace]] = {}
    visited = (claims[key] for key in np.unique(stops["place"]).tolist() if key)
    for stored in sorted((x for x in visited if x.file_id), key=lambda x: identity(x.place)):
        at, earlier = position(stored.place), firsts.setdefault(stored.file_id or "", [])
        first = next((x for x in earlier if apart_m(at, position(x.place)) <= SAME_ID_M), None)
        if first is None:
            earlier.append(stored)
            continue
        is_there = stops["place"] == stored.key
        by_place = is_there & (stops["lat"] == at[0]) & (stops["lon"] == at[1])
        stops["place"][is_there] = first.key
        stops["lat"][by_place], stops["lon"][by_place] = position(first.place)


def _place_by_fixes(stops: np.ndarray) -> None:
    """Move each place's stops to where fixes put it, so that days without fixes join the others."""
    is_seen = (stops["evidence"] & Evidence.FIXES > 0) & (stops["radius_m"] < VAGUE_RADIUS_M)
    is_seen &= stops["evidence"] & Evidence.EDIT == 0
    keys = np.intersect1d(stops["place"][is_seen], stops["place"][~is_seen])
    for key in keys[keys > 0].tolist():
        is_there = stops["place"] == key
        seen = stops[is_there & is_seen]
        centre = positions_of(np.median(unit_vectors(seen["lat"], seen["lon"]), axis=0))
        stops["lat"][is_there & ~is_seen], stops["lon"][is_there & ~is_seen] = centre


def _give_to_former_tenants(
    stops: np.ndarray, places: np.ndarray, surroundings: Surroundings
) -> None:
    """A stay from before a place changed hands was at the tenant of that time."""
    for place in set(filter(None, places.tolist())):
        if formers := surroundings.formers(place):
            is_there = (places == place) & (stops["evidence"] & BY_USER == 0)
            for until_s, former in reversed(formers):
                places[is_there & (stops["start_s"] < until_s)] = former


def _with_kept_areas(clusters: Clusters, in_areas: Mapping[int, KeptArea]) -> Clusters:
    if not in_areas:
        return clusters
    apart = sorted({area.centre for area in in_areas.values() if area.is_apart})
    lat, lon = np.array([*zip(clusters.lat, clusters.lon, strict=True), *apart]).T
    labels = clusters.labels.copy()
    for row, area in in_areas.items():
        away_m = distance_m(*area.centre, clusters.lat, clusters.lon)
        if area.is_apart:
            labels[row] = len(clusters.lat) + apart.index(area.centre)
        elif away_m.min() <= RADIUS_M:
            labels[row] = away_m.argmin()
    used, labels = np.unique(labels, return_inverse=True)
    return Clusters(labels, lat[used], lon[used])


def _is_shop(
    stops: np.ndarray,
    claims: Mapping[int, StoredPlace],
    surroundings: Surroundings,
    rows: np.ndarray,
    lat: float,
    lon: float,
) -> bool:
    there = stops[rows]
    if is_lived_in((there["end_s"] - there["start_s"]).tolist()):
        return False
    named = [claims[key].place for key in there["place"].tolist() if key]
    shops = [p for p in named if not (is_role(p) or is_spot(p) or is_for_long_stays(p.category))]
    if 2 * sum(bool(p.name or p.category or not p.private) for p in shops) >= len(rows):
        return True
    centre = round(lat, 6), round(lon, 6)
    return clearly_at([centre], surroundings.around(centre))[0] is not None


def _roles(
    stops: np.ndarray, labels: np.ndarray, claims: Mapping[int, StoredPlace]
) -> dict[int, str]:
    def at(role: str) -> np.ndarray:
        keys = [
            key
            for key, (_, place, *_) in claims.items()
            if (is_role(place) and place.name == role)
            or (role == HOME and is_residential(place.category))
        ]
        return np.isin(stops["place"], keys)

    solar_s = np.round(stops["lon"] / 15).astype(np.int64) * HOUR_S  # near enough to local time
    times_s = stops["start_s"] + solar_s, stops["end_s"] + solar_s
    return find_roles(*times_s, labels.astype(np.int64), at(HOME), at(WORK))


def _pins(
    stops: np.ndarray, labels: np.ndarray, claims: Mapping[int, StoredPlace]
) -> list[tuple[int, Position]]:
    """Each area with where its check-ins and exports put it, which fixes may since have moved."""
    is_pinned = (stops["place"] > 0) & (stops["evidence"] & Evidence.EDIT == 0)
    pairs = set(zip(labels[is_pinned].tolist(), stops["place"][is_pinned].tolist(), strict=True))
    return sorted((label, position(claims[key].place)) for label, key in pairs)


def _areas_of(
    edits: Sequence[EditRow],
    clusters: Clusters,
    is_vague: np.ndarray,
    pins: Sequence[tuple[int, Position]],
) -> dict[EditRow, int]:
    """The area at which each name and each hidden spot lies."""
    found = {}
    labels = np.array([*range(len(is_vague)), *(label for label, _ in pins)], int)
    lat, lon = np.array([*zip(clusters.lat, clusters.lon, strict=True), *(at for _, at in pins)]).T
    reach_m = np.where(is_vague[labels], VAGUE_AREA_M, RADIUS_M)
    for edit in edits:
        if edit.kind in ("named_area", "hidden_area") and edit.lat is not None:
            away_m = distance_m(edit.lat, edit.lon or 0, lat, lon)
            away_m[away_m > np.maximum(reach_m, edit.radius_m or 0)] = np.inf
            if np.isfinite(away_m).any():
                found[edit] = int(labels[away_m.argmin()])
    return found


def _visits(
    stops: np.ndarray, labels: list[int], places: list[Place | None], zones: list[str]
) -> list[TimelineVisit]:
    """Stops that follow each other at one place, with no time away, are one visit."""
    visits: list[TimelineVisit] = []
    seen = set()
    rows = stops[["start_s", "end_s", "evidence", "resumes_s"]].tolist()
    for (start_s, end_s, evidence, resumes_s), area, place in zip(
        rows, labels, places, strict=True
    ):
        last = visits[-1] if visits else None
        is_there = last and last.place == place and (place or last.area == area)
        if last and is_there and _goes_on(last, start_s, end_s, resumes_s):
            end_s = end_s if end_s > start_s else last.end_s
            visits[-1] = last._replace(end_s=end_s, evidence=last.evidence | evidence)
        # Several check-ins in one second may come to be at one place.
        elif (start_s, place.id if place else area) not in seen:
            offset_s = offset_at(place.zone if place else zones[area], start_s)
            visits.append(TimelineVisit(start_s, end_s, offset_s, area, place, evidence, resumes_s))
            seen.add((start_s, place.id if place else area))
    return visits


def _goes_on(last: TimelineVisit, start_s: int, end_s: int, resumes_s: int) -> bool:
    gap_s, was_point, is_point = start_s - last.end_s, last.end_s == last.start_s, end_s == start_s
    if was_point:
        return gap_s == 0 if is_point else gap_s <= EARLY_S
    return gap_s <= (LATE_S if is_point else 1) or resumes_s == last.end_s


def _namesake(counts: Counter[Place | None]) -> Place | None:
    named = [p for p in counts if p and (p.name or p.category) and not is_role(p)]
    return min(named, key=lambda place: (-counts[place], identity(place)), default=None)


def _name_from_places(counts: Counter[Place | None]) -> str | None:
    if (main := _namesake(counts)) is None:
        return None
    label = main.name or main.label
    return label if 2 * counts[main] >= counts.total() else f"near {label}"


def _area(
    centre: Position,
    reach_m: float | None,
    zone: str,
    name: str,
    role: str | None,
    is_named: bool,
    hidden: bool,
    counts: Counter[Place | None],
) -> TimelineArea:
    places = frozenset(filter(None, counts))
    main = {place for place in places if 2 * counts[place] > counts.total()}
    nameless = {p for p in places if p.private and (is_role(p) or not (p.name or p.category))}
    own = frozenset(main | {place for place in places if place.private})
    # With just half of the visits, a place gives the area its name, and so must take a new one.
    namesake = {p for p in [_namesake(counts)] if p and 2 * counts[p] >= counts.total()}
    named = frozenset(nameless | main | namesake if is_named else nameless)
    return TimelineArea(*centre, reach_m, zone, name, role, is_named, hidden, places, own, named)
