"""Which stops an edit of a visit is about. It names a time and a position, and never a row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.history.timeline import SPOT_PREFIX, EditRow, Evidence, StoredPlace
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.mining.timeline.spans import (
    SAME_STOP_M,
    SAME_VAGUE_STOP_M,
    is_same_stop,
    length,
    overlap,
)
from nextstop.mining.timeline.stops import EARLY_S, LATE_S

SAME_DOOR_M = 40.0
SAME_SPOT_M = 120.0
ELSEWHERE_M = 100.0
SAME_START_S = 30 * 60
NEXT_DOOR_M = 300.0  # a correction to a place further off is about that one visit alone


class Precedent(NamedTuple):
    """A correction that holds for later stays at its spot too."""

    stop: int
    place_key: int


class KeptArea(NamedTuple):
    """The area that a stop was in, before the stops of a deleted span left the clustering."""

    centre: Position
    is_apart: bool  # the clustering no longer finds it


class Edited(NamedTuple):
    stops: np.ndarray
    precedents: list[Precedent]
    alone: dict[int, int]  # by row, the key of a place that no other stop follows; 0 is a stand-in
    in_areas: dict[int, KeptArea]  # by row
    corrected: list[int]  # rows


def stops_meant(edit: EditRow, stops: np.ndarray, places: Mapping[int, StoredPlace]) -> list[int]:
    """The rows of the stops that a deletion or correction of a visit applies to."""
    span = edit.start_s or 0, edit.end_s or 0
    first = np.searchsorted(stops["end_s"], span[0] - EARLY_S)
    last = np.searchsorted(stops["start_s"], span[1] + EARLY_S, "right")
    rows = range(int(first), int(last))
    exact = [i for i in rows if stops[i].item()[:2] == span and _distance_m(edit, stops[i]) < 1]
    if exact and not length(span):
        return exact
    return [i for i in rows if _is_meant(edit, stops[i], places)]


def edited(
    stops: np.ndarray, edits: Sequence[EditRow], places: Mapping[int, StoredPlace]
) -> Edited:
    """The stops without the deleted ones, and with the corrected ones at their places."""
    result, keep = stops.copy(), np.ones(len(stops), bool)
    taught: dict[int, int] = {}
    alone: dict[int, int] = {}
    in_areas: dict[int, KeptArea] = {}
    corrected = set()
    for edit in edits:
        if edit.kind == "deleted_visit":
            keep[stops_meant(edit, stops, places)] = False
        elif edit.kind == "corrected_visit" and (key := edit.place_key) is not None:
            place = places[key].place
            for i in stops_meant(edit, stops, places):
                corrected.add(i)
                is_spot, is_point = (
                    place.id.startswith(SPOT_PREFIX),
                    not length(stops[i].item()[:2]),
                )
                away_m = apart_m(_position(stops[i]), (place.lat, place.lon))
                is_near = away_m <= NEXT_DOOR_M + stops[i]["radius_m"]
                is_moved = is_spot or is_point or not is_near
                is_alone = edit.scope == "visit" and not is_spot
                # An exception for one visit leaves what it had taught the spot.
                if is_moved or not is_alone or taught.get(i, key) == key:
                    result[i] = stops[i]
                    taught.pop(i, None)
                stop = result[i]
                if is_moved:
                    stop["lat"], stop["lon"], stop["radius_m"] = place.lat, place.lon, 0
                    stop["place"] = 0
                if is_alone:
                    alone[i] = key
                    continue
                alone.pop(i, None)
                stop["place"], stop["evidence"] = key, stop["evidence"] | Evidence.EDIT
                if is_near and not is_point and edit.lat is not None and edit.scope != "visit":
                    taught[i] = key
    for edit in (edit for edit in edits if edit.kind == "kept_place"):
        for i in set(stops_kept(edit, stops)) - corrected:
            if stops["evidence"][i] & Evidence.CHECK_IN:
                continue
            alone[i] = edit.place_key or 0
            if not edit.place_key:
                in_areas[i] = KeptArea((edit.lat or 0, edit.lon or 0), edit.scope == "spot")
            elif edit.scope == "spot":
                result["place"][i] = taught[i] = edit.place_key
    rows = (np.cumsum(keep) - 1).tolist()
    return Edited(
        result[keep],
        [Precedent(rows[i], key) for i, key in sorted(taught.items()) if keep[i]],
        {rows[i]: key for i, key in alone.items() if keep[i]},
        {rows[i]: area for i, area in in_areas.items() if keep[i]},
        [rows[i] for i in corrected if keep[i]],
    )


def stops_kept(edit: EditRow, stops: np.ndarray) -> Iterator[int]:
    """The rows of the stops that keep the place or the role that they had."""
    span = edit.start_s or 0, edit.end_s or 0
    first = int(np.searchsorted(stops["end_s"], span[0]))
    for i in range(first, int(np.searchsorted(stops["start_s"], span[1], "right"))):
        own, away_m = stops[i].item()[:2], _distance_m(edit, stops[i])
        has_grown = away_m <= SAME_VAGUE_STOP_M and (own[0] == span[0] or own[1] == span[1])
        if has_grown or is_same_stop(span, own, away_m, True):
            yield i


def _is_meant(edit: EditRow, stop: np.void, places: Mapping[int, StoredPlace]) -> bool:
    span, own = (edit.start_s or 0, edit.end_s or 0), (int(stop["start_s"]), int(stop["end_s"]))
    shared_s, key = overlap(span, own), int(stop["place"])
    if edit.lat is None or edit.lon is None:
        if edit.kind == "deleted_visit":
            return own[0] <= span[0] < own[1] and not stop["evidence"] & Evidence.CHECK_IN
        if not length(span):
            return shared_s >= 0 and bool(stop["evidence"] & Evidence.CHECK_IN)
        return length(own) > 0 and 2 * shared_s >= max(length(own), length(span) // 2)
    distance_m = _distance_m(edit, stop)
    if key:
        place = places[key].place
        distance_m = min(distance_m, apart_m((edit.lat, edit.lon), (place.lat, place.lon)))
    is_same_place = edit.kind == "deleted_visit" and key == edit.place_key
    is_same_door = is_same_place or distance_m <= SAME_DOOR_M
    if not length(own):  # a check-in that the rest of the visit no longer holds
        is_during = span[0] - EARLY_S <= own[0] <= span[1] + LATE_S
        is_its_own = is_same_place or (edit.kind == "corrected_visit" and distance_m < 1)
        return is_during and is_its_own and (length(span) > 0 or own == span)
    if not length(span):  # a check-in that has since become part of a stay
        is_during = own[0] - EARLY_S <= span[0] <= own[1] + LATE_S
        return is_during and is_same_door and bool(stop["evidence"] & Evidence.CHECK_IN)
    if 2 * shared_s < min(length(span), length(own)):
        return False
    is_alike = 4 * min(length(span), length(own)) >= max(length(span), length(own))
    # A brief visit next door, which a check-in or export names, is another visit.
    if key and not is_same_place and not is_alike and length(own) < length(span):
        return distance_m < 1
    if edit.kind == "deleted_visit" and _is_elsewhere_by_check_in(edit, stop, places):
        return False
    # What an export named and the user deleted is not the whole day that fixes show around it.
    is_unnamed = edit.kind == "deleted_visit" and not edit.place_key
    is_same = is_same_place or (is_same_door and is_unnamed)
    may_grow = edit.kind == "corrected_visit" or is_unnamed or (is_same_door and key > 0)
    # Data from before it, which came later, makes a corrected visit begin sooner.
    ends_alike = edit.kind == "corrected_visit" and abs(own[1] - span[1]) <= SAME_START_S
    has_grown = ends_alike or (may_grow and abs(own[0] - span[0]) <= SAME_START_S)
    is_vague = max(edit.radius_m or 0, stop["radius_m"]) >= VAGUE_RADIUS_M
    if distance_m <= max(SAME_SPOT_M, edit.radius_m or 0, stop["radius_m"]):
        return is_same or is_alike or has_grown or length(own) < length(span)
    return is_alike and distance_m <= (SAME_VAGUE_STOP_M if is_vague else SAME_STOP_M)


def _is_elsewhere_by_check_in(
    edit: EditRow, stop: np.void, places: Mapping[int, StoredPlace]
) -> bool:
    """The user has said that they were not at one place, and that they were at another."""
    if not stop["evidence"] & Evidence.CHECK_IN:
        return False
    place, denied = places[int(stop["place"])].place, places.get(edit.place_key or 0)
    at = (denied.place.lat, denied.place.lon) if denied else (edit.lat or 0, edit.lon or 0)
    return edit.place_key != stop["place"] and apart_m(at, (place.lat, place.lon)) > ELSEWHERE_M


def _position(stop: np.void) -> Position:
    return float(stop["lat"]), float(stop["lon"])


def _distance_m(edit: EditRow, stop: np.void) -> float:
    if edit.lat is None or edit.lon is None:
        return 0
    return apart_m((edit.lat, edit.lon), _position(stop))
