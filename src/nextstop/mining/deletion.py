"""Works out the edits that let a span be deleted while all else stays as it was.

Much of a timeline is inferred. A silent weekend rests on Friday's last fix, and the place of every
stay at a spot may rest on one check-in. So the timeline is derived with and without the span, and
wherever the two differ outside it, a remnant says what was there. Remnants are edits, so they are
exported and hold whatever comes later, and none tells of a moment inside the span.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.history.histories import Change, History
from nextstop.core.history.timeline import HOME, WORK, EditRow, Evidence, StoredPlace
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.mining.areas import RADIUS_M
from nextstop.mining.pipeline import stops_of, timeline_of, tracks_of
from nextstop.mining.timeline import (
    Span,
    Surroundings,
    TimelineVisit,
    UserTimeline,
    outside,
    overlap,
    stops_by_block,
)
from nextstop.mining.timeline.stops import EARLY_S, LATE_S, SAME_DOOR_M, SLIVER_S

ROUNDS = 4  # of pinning places. One pin can change the places of other stops
_SHARPNESS_M = RADIUS_M, VAGUE_RADIUS_M  # the radii at which a stop joins areas in another way


class Remnants(NamedTuple):
    added: list[EditRow]  # in the order in which they apply
    names: dict[EditRow, EditRow | None]  # each name that must move, or None if it must go


def with_change(history: History, span: Span) -> History:
    """The history, with all that touches the span due to be derived again."""
    ends_ms = span[0] * 1000, span[1] * 1000
    due = [Change(0, key, *ends_ms) for key in [*history.devices, None]]
    return history._replace(changes=[*history.changes, *due])


def remnants_of(
    span: Span,
    before: History,
    shown: UserTimeline,
    after: History,
    visited: Mapping[str, StoredPlace],
    surroundings: Surroundings,
) -> Remnants:
    """`shown` is the timeline of `before`, and `visited` has its places by id."""
    gone = _with_slivers(span, shown.visits)
    wanted = list(_left(shown.visits, span, gone))
    blocks = [
        block
        for block, stops in after.blocks.items()
        if block not in before.blocks or stops.tobytes() != before.blocks[block].tobytes()
    ]
    first = len(after.edits)
    after = after._replace(claims=after.claims | {x.key: x for x in visited.values()})
    after = _with(after, list(_kept_hours(before, after, blocks, gone)), blocks)
    after = _with(after, list(_kept_check_ins(before, after, gone)), blocks)
    after = _with(after, list(_kept_edges(wanted, stops_of(after))), blocks)

    found, stops = timeline_of(after, surroundings), stops_of(after)
    if roles := list(_kept_roles(wanted, stops, shown, found)):
        after = after._replace(edits=[*after.edits, *roles])
        found = timeline_of(after, surroundings)
    for number in range(ROUNDS):
        pins: dict[object, EditRow] = {}
        for visit, pin in _area_pins(wanted, stops, shown, found):
            pins |= dict(enumerate(_over(visit, stops, pin), len(pins)))
        for visit in displaced(wanted, shown, found):
            if visit.place and (stored := visited.get(visit.place.id)):
                # One stay may be enough to give a spot its place back, for future stays too.
                pin = EditRow(
                    "kept_place", 0, place_key=stored.key, scope="visit" if number else "spot"
                )
                for each in _over(visit, stops, pin):
                    pins.setdefault(each if number else (visit.area, visit.place), each)
        if not (new := [pin for pin in pins.values() if pin not in after.edits]):
            break
        after = after._replace(edits=[*after.edits, *new])
        found = timeline_of(after, surroundings)

    added, names = after.edits[first:], dict[EditRow, EditRow | None]()
    successors = _successors(wanted, shown, found)
    for edit, area in shown.area_of_edit.items():
        if (now := successors.get(area)) is None:
            # A name would go on telling of a spot where the user has been only in the span.
            names |= {edit: None} if edit.kind == "named_area" else {}
        elif found.area_of_edit.get(edit) != now:
            lat, lon, reach_m = found.areas[now][:3]
            there = replace(edit, lat=lat, lon=lon, radius_m=reach_m)
            if edit.kind == "named_area":
                names[edit] = there
            else:
                added.append(there)
    return Remnants(added, names)


def displaced(
    visits: Sequence[TimelineVisit], before: UserTimeline, after: UserTimeline
) -> list[TimelineVisit]:
    """Those of these visits of one timeline that the other puts at another place."""
    successors, found = _successors(visits, before, after), []
    for visit, now in _paired(visits, after):
        is_there = [
            x.place.id == visit.place.id
            if x.place and visit.place
            else x.place is visit.place and x.area == successors[visit.area]
            for x in now
        ]
        if now and not (all if visit.end_s > visit.start_s else any)(is_there):
            found.append(visit)
    return found


def _paired(
    visits: Sequence[TimelineVisit], other: UserTimeline
) -> Iterator[tuple[TimelineVisit, list[TimelineVisit]]]:
    starts_s, ends_s = np.array([x[:2] for x in other.visits], np.int64).reshape(-1, 2).T
    for visit in visits:
        rows = _rows_during(visit[:2], starts_s, ends_s)
        yield visit, [other.visits[i] for i in rows]


def _rows_during(span: Span, starts_s: np.ndarray, ends_s: np.ndarray) -> list[int]:
    """For a moment, those that are that moment, or else that hold it."""
    rows = range(np.searchsorted(ends_s, span[0]), np.searchsorted(starts_s, span[1], "right"))
    if span[0] == span[1]:
        return [i for i in rows if starts_s[i] == ends_s[i]] or list(rows)
    return [i for i in rows if overlap(span, (starts_s[i], ends_s[i])) > 0]


def _successors(
    visits: Sequence[TimelineVisit], before: UserTimeline, after: UserTimeline
) -> dict[int, int]:
    """What each area of these visits has become: the one with its id, or with most of them."""
    votes = defaultdict[int, Counter[int]](Counter)
    for visit, now in _paired(visits, after):
        if now:
            votes[visit.area].update(x.area for x in now)
    labels = {area_id: label for label, area_id in enumerate(after.area_ids)}
    return {
        area: labels.get(before.area_ids[area], counts.most_common(1)[0][0])
        for area, counts in votes.items()
    }


def _with_slivers(span: Span, visits: Sequence[TimelineVisit]) -> Span:
    """A few minutes at the edge of a deleted visit would still tell where it was."""
    first_s, after_s = span
    for visit in visits:
        if overlap(visit[:2], span) > 0:
            first_s = visit.start_s if 0 < span[0] - visit.start_s < SLIVER_S else first_s
            after_s = visit.end_s if 0 < visit.end_s - span[1] < SLIVER_S else after_s
    return first_s, after_s


def _left(visits: Sequence[TimelineVisit], span: Span, gone: Span) -> Iterator[TimelineVisit]:
    for visit in visits:
        if visit.end_s > visit.start_s:
            yield from (visit._replace(start_s=a, end_s=b) for a, b in outside(visit[:2], [gone]))
        elif not span[0] <= visit.start_s < span[1]:
            yield visit


def _blocks(history: History, blocks: Sequence[int], check_ins: bool) -> dict[int, np.ndarray]:
    told = [x for x in history.recorded if check_ins or x.end_s > x.start_s]
    return stops_by_block(blocks, tracks_of(history), told, history.claims, history.edits)


def _with(history: History, added: list[EditRow], blocks: Sequence[int]) -> History:
    if not added:
        return history
    history = history._replace(edits=[*history.edits, *added])
    return history._replace(blocks=history.blocks | _blocks(history, blocks, True))


def _kept_hours(
    before: History, after: History, blocks: Sequence[int], gone: Span
) -> Iterator[EditRow]:
    """Check-ins are left out here, so that they go on naming what is kept."""
    old, new = _blocks(before, blocks, False), _blocks(after, blocks, False)
    for block in blocks:
        pieces = [(part, x) for x in old[block] for part in outside(x.item()[:2], [gone])]
        for stop in new[block]:
            span = stop.item()[:2]
            same = [part for part, x in pieces if overlap(part, span) > 0 and _is_alike(x, stop)]
            for part in outside(span, same):
                yield EditRow("kept_gap", 0, *part, *_at(stop), None, int(stop["place"]) or None)
        for span, stop in pieces:
            during = new[block][_rows_during(span, new[block]["start_s"], new[block]["end_s"])]
            is_seen = stop["evidence"] & Evidence.FIXES
            radius_m, key = (float(stop["radius_m"]), None) if is_seen else (0, int(stop["place"]))
            for part in outside(span, [x.item()[:2] for x in during if _is_alike(stop, x)]):
                yield EditRow("kept_stop", 0, *part, *_at(stop), radius_m, key)


def _is_alike(old: np.void, new: np.void) -> bool:
    is_as_sharp = all((old["radius_m"] < x) == (new["radius_m"] < x) for x in _SHARPNESS_M)
    is_near = apart_m(_at(old), _at(new)) <= SAME_DOOR_M
    return bool(is_as_sharp and is_near and new["place"] in (0, old["place"]))


def _kept_check_ins(before: History, after: History, gone: Span) -> Iterator[EditRow]:
    """A check-in that named no stop outside the span must not come to name one."""
    old, new = stops_of(before), stops_of(after)

    def names_a_stop(stops: np.ndarray, time_s: int, key: int) -> bool:
        first = np.searchsorted(stops["end_s"], time_s - LATE_S)
        near = stops[first : np.searchsorted(stops["start_s"], time_s + EARLY_S, "right")]
        named = near[(near["place"] == key) & (near["evidence"] & Evidence.CHECK_IN > 0)]
        return any(outside(stop.item()[:2], [gone]) for stop in named)

    for time_s, end_s, key in after.recorded:
        is_naming = time_s == end_s and names_a_stop(new, time_s, key)
        if is_naming and not names_a_stop(old, time_s, key):
            place = after.claims[key].place
            yield EditRow("kept_stop", 0, time_s, time_s, place.lat, place.lon, None, key)


def _kept_edges(wanted: Sequence[TimelineVisit], stops: np.ndarray) -> Iterator[EditRow]:
    """Where one visit gave way to another, and one stop now runs through."""
    for time_s in sorted({x.start_s for x in wanted if x.end_s > x.start_s}):
        row = np.searchsorted(stops["start_s"], time_s) - 1
        if row >= 0 and stops["end_s"][row] > time_s:
            yield EditRow("kept_gap", 0, time_s, time_s, *_at(stops[row]))


def _kept_roles(
    wanted: Sequence[TimelineVisit], stops: np.ndarray, before: UserTimeline, after: UserTimeline
) -> Iterator[EditRow]:
    """Too few visits may be left to show Home or Work. Each holds until another area earns it."""
    for role in HOME, WORK:
        there = [visit for visit in wanted if before.areas[visit.area].role == role]
        if there and not any(area.role == role for area in after.areas):
            longest = max(there, key=lambda visit: visit.end_s - visit.start_s)
            yield from _over(longest, stops, EditRow("kept_role", 0, name=role))


def _area_pins(
    wanted: Sequence[TimelineVisit], stops: np.ndarray, before: UserTimeline, after: UserTimeline
) -> Iterator[tuple[TimelineVisit, EditRow]]:
    """For the visits at stand-ins that have strayed, or whose whole area has joined another."""
    successors, strayed = _successors(wanted, before, after), set(displaced(wanted, before, after))
    by_area = defaultdict(list)
    for visit in (visit for visit in wanted if not visit.place and visit.area in successors):
        by_area[visit.area].append(visit)
    for area, visits in by_area.items():
        now_id = after.area_ids[successors[area]]
        if now_id != before.area_ids[area] and now_id in before.area_ids:
            # The old centre would tell of the stops in the span.
            rows = [
                i for x in visits for i in _rows_during(x[:2], stops["start_s"], stops["end_s"])
            ]
            at = min(map(_at, stops[rows]), key=partial(apart_m, before.areas[area][:2]))
            pin = EditRow("kept_place", 0, None, None, *at, scope="spot")
            yield from ((visit, pin) for visit in visits)
        else:
            pin = EditRow("kept_place", 0, None, None, *after.areas[successors[area]][:2])
            yield from ((visit, pin) for visit in visits if visit in strayed)


def _over(visit: TimelineVisit, stops: np.ndarray, pin: EditRow) -> Iterator[EditRow]:
    """The pin for each of the visit's stops, at that stop unless it has a position."""
    for stop in stops[_rows_during(visit[:2], stops["start_s"], stops["end_s"])]:
        start_s, end_s, lat, lon = stop.item()[:4]
        there = replace(pin, lat=lat, lon=lon) if pin.lat is None else pin
        yield replace(there, start_s=start_s, end_s=end_s)


def _at(stop: np.void) -> Position:
    return float(stop["lat"]), float(stop["lon"])
