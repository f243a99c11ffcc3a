"""Reconciles stays, exported visits and check-ins into stops that never overlap.

Stops are found for each block of two weeks from the evidence within a margin of it, so a change
costs the same however long the history is, and the order of the evidence cannot matter.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.history.timeline import (
    SPOT_PREFIX,
    STOP,
    EditRow,
    Evidence,
    RecordedVisit,
    StoredPlace,
)
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.mining.timeline.categories import is_for_long_stays
from nextstop.mining.timeline.devices import stays_of_person
from nextstop.mining.timeline.spans import (
    SAME_STOP_M,
    SAME_VAGUE_STOP_M,
    Span,
    is_same_stop,
    length,
    outside,
    overlap,
)

BLOCK_S = 14 * DAY_S
MARGIN_S = 5 * DAY_S
GRID_DEG = 0.00005  # about 5 m, so that the thousands of stays at home have few positions
# The centre of an ongoing stay shifts with every fix. On this grid it mostly holds still.
ONGOING_GRID_DEG = 3 * GRID_DEG
RADIUS_STEP_M = 50

SAME_DOOR_M = 30.0
SAME_SITE_M = 150.0
FIRM_S = 20 * 60  # an edge of a stay is firm if the device was seen elsewhere within this time
REMNANT_S = 30 * 60  # what other sources leave of an exported visit counts if it is this long
SLIVER_S = 8 * 60
LONG_STAY_S = 3 * HOUR_S
EARLY_S, LATE_S = 15 * 60, 5 * 60  # how long before or after a stop people check in at it
ON_THE_WAY_M = 250.0


@dataclass
class _Stop:
    start_s: int
    end_s: int
    at: Position
    evidence: int
    radius_m: float = 0
    place: int = 0
    resumes_s: int = 0
    has_firm_start: bool = False
    has_firm_end: bool = False

    @property
    def span(self) -> Span:
        return self.start_s, self.end_s

    @property
    def is_vague(self) -> bool:
        return self.radius_m >= VAGUE_RADIUS_M


def blocks_near(spans: Iterable[Span]) -> set[int]:
    """The blocks whose stops may depend on evidence in these spans of seconds."""
    reach = (((a - MARGIN_S) // BLOCK_S, (b + MARGIN_S) // BLOCK_S + 1) for a, b in spans)
    return {block for ends in set(reach) for block in range(*ends)}


def window_of(block: int) -> Span:
    return block * BLOCK_S - MARGIN_S, (block + 1) * BLOCK_S + MARGIN_S - 1


def deleted_spans(edits: Iterable[EditRow]) -> list[Span]:
    return sorted((e.start_s or 0, e.end_s or 0) for e in edits if e.kind == "deleted_history")


def spans_in_one_spot(edits: Iterable[EditRow]) -> set[Span]:
    """The deleted spans in which no fix showed the user going anywhere."""
    deleted = (edit for edit in edits if edit.kind == "deleted_history" and edit.radius_m == 0)
    return {(edit.start_s or 0, edit.end_s or 0) for edit in deleted}


def stops_by_block(
    blocks: Iterable[int],
    tracks: Sequence[np.ndarray],
    recorded: Sequence[RecordedVisit],
    places: Mapping[int, StoredPlace],
    edits: Sequence[EditRow],
) -> dict[int, np.ndarray]:
    """Each block's stops, cut at its edges. The evidence must cover the blocks' windows."""
    deleted, recorded = deleted_spans(edits), _not_taken_back(recorded, places, edits)
    starts_s, ends_s, _ = np.array(recorded, np.int64).reshape(-1, 3).T
    for moment_s in _deleted_moments(edits):
        tracks = [_without_stay_at(track, moment_s, starts_s, ends_s) for track in tracks]
    remnants = [edit for edit in edits if edit.kind in ("kept_stop", "kept_gap")]
    found = {}
    for block in blocks:
        first_s, last_s = window = window_of(block)
        near = [
            t[(t["start_ms"] // 1000 <= last_s) & (t["end_ms"] // 1000 >= first_s)] for t in tracks
        ]
        gone = [span for span in deleted if overlap(span, window) > 0]
        visits = [recorded[i] for i in np.flatnonzero((starts_s <= last_s) & (ends_s >= first_s))]
        stays = stays_of_person(near, gone, spans_in_one_spot(edits))
        own = [edit for edit in remnants if overlap(_span_of(edit), window) >= 0]
        stops = _reconciled(stays, cut_out(visits, gone), places, own, gone)
        found[block] = _clipped(stops, block * BLOCK_S, (block + 1) * BLOCK_S)
    return found


def changed_blocks(
    due: Iterable[int],
    old: Mapping[int, np.ndarray],
    tracks: Sequence[np.ndarray],
    recorded: Sequence[RecordedVisit],
    places: Mapping[int, StoredPlace],
    edits: Sequence[EditRow],
) -> dict[int, np.ndarray]:
    """As `stops_by_block`, but only those of the due blocks that differ from the old ones."""
    stays = ((a // 1000, b // 1000) for t in tracks for a, b in t[["start_ms", "end_ms"]].tolist())
    kept = (_span_of(edit) for edit in edits if edit.kind == "kept_stop")
    held = blocks_near([*stays, *kept, *(visit[:2] for visit in recorded)]) | old.keys()
    found = stops_by_block(held.intersection(due), tracks, recorded, places, edits)
    nothing = np.zeros(0, STOP)
    return {x: new for x, new in found.items() if new.tobytes() != old.get(x, nothing).tobytes()}


def stitched(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """All of a user's stops, given their blocks in order."""
    stops = np.concatenate([np.zeros(0, STOP), *blocks])
    keep = np.ones(len(stops), bool)
    is_cut = (stops["resumes_s"][1:] == stops["start_s"][1:]) & (
        stops["end_s"][:-1] == stops["start_s"][1:]
    )
    for i in np.flatnonzero(is_cut)[::-1].tolist():
        first, second = stops[i], stops[i + 1]
        is_near = apart_m(first.item()[2:4], second.item()[2:4]) <= SAME_STOP_M
        if is_near and first["place"] == second["place"]:
            first["end_s"], keep[i + 1] = second["end_s"], False
            first["evidence"] |= second["evidence"]
    return stops[keep]


def cut_out(visits: Iterable[RecordedVisit], deleted: Sequence[Span]) -> list[RecordedVisit]:
    """What is left of recorded visits outside the deleted spans, which are in order."""
    left = []
    for visit in visits:
        if visit.end_s > visit.start_s:
            # A sliver at the edge of a deleted visit would still tell where it was.
            parts = (
                x for x in outside(visit[:2], deleted) if x == visit[:2] or length(x) >= SLIVER_S
            )
            left += [RecordedVisit(*part, visit.place_key) for part in parts]
        elif not any(start_s <= visit.start_s < end_s for start_s, end_s in deleted):
            left.append(visit)
    return left


def _deleted_moments(edits: Iterable[EditRow]) -> set[int]:
    """The middles of deleted visits of which no more is known, and which a file may bring again."""
    deletions = (e for e in edits if e.kind in ("deleted_visit", "deleted_check_in"))
    return {e.start_s or 0 for e in deletions if e.lat is None and e.start_s == e.end_s}


def _without_stay_at(
    track: np.ndarray, moment_s: int, starts_s: np.ndarray, ends_s: np.ndarray
) -> np.ndarray:
    """Or a deleted stay would take along the recorded visits that it overlaps."""
    firsts_s, lasts_s = track["start_ms"] // 1000, track["end_ms"] // 1000
    rows = np.flatnonzero((firsts_s <= moment_s) & (moment_s < lasts_s)).tolist()
    gone = [i for i in rows if ((starts_s <= lasts_s[i]) & (ends_s >= firsts_s[i])).any()]
    return np.delete(track, gone) if gone else track


def _not_taken_back(
    recorded: Sequence[RecordedVisit], places: Mapping[int, StoredPlace], edits: Sequence[EditRow]
) -> list[RecordedVisit]:
    by_time = defaultdict(list)
    for edit in edits:
        if edit.kind == "deleted_check_in" or (edit.kind == "deleted_visit" and edit.lat is None):
            by_time[edit.start_s, edit.end_s].append(edit)
    if moments_s := _deleted_moments(edits):
        recorded = [v for v in recorded if (v.start_s + v.end_s) // 2 not in moments_s]

    def is_meant(edit: EditRow, key: int) -> bool:
        if edit.lat is None or edit.lon is None or edit.place_key == key:
            return True
        # Another file may bring the same check-in with a place of its own.
        is_copy = places[key].user_key is not None or edit.place_key is None
        return is_copy and apart_m((edit.lat, edit.lon), _position(places[key])) <= SAME_DOOR_M

    return [v for v in recorded if not any(is_meant(e, v[2]) for e in by_time.get(v[:2], ()))]


def _reconciled(
    stays: np.ndarray,
    recorded: Sequence[RecordedVisit],
    places: Mapping[int, StoredPlace],
    remnants: Sequence[EditRow],
    deleted: Sequence[Span],
) -> list[_Stop]:
    stops = [_stay_as_stop(stay) for stay in stays]
    # Sorted by what they say, and not by key, which depends on the order of arrival.
    recorded = sorted(recorded, key=lambda visit: (visit[:2], _identity(places[visit.place_key])))
    told = [
        _Stop(a, b, _position(places[key]), Evidence.EXPORT if b > a else Evidence.CHECK_IN, 0, key)
        for a, b, key in recorded
    ]
    if exported := [stop for stop in told if stop.end_s > stop.start_s]:
        stops = _with_exports(stops, _agreed(exported, places))
    for edit in remnants:
        is_gap = edit.kind == "kept_gap"
        stops = _with_gap(stops, edit) if is_gap else _with_kept(stops, edit, deleted)
    if check_ins := [stop for stop in told if stop.end_s == stop.start_s]:
        lone = {(x.start_s, x.place_key) for x in remnants if x.start_s == x.end_s}
        stops = _with_check_ins(stops, check_ins, places, lone)
    return stops


def _span_of(edit: EditRow) -> Span:
    return edit.start_s or 0, edit.end_s or 0


def _with_gap(stops: list[_Stop], gap: EditRow) -> list[_Stop]:
    """Without what only the loss of a deleted span's evidence gave. A moment divides a stop."""
    found, span, at = [], _span_of(gap), (gap.lat or 0, gap.lon or 0)
    for stop in stops:
        is_meant = stop.start_s < span[1] and span[0] < stop.end_s
        if is_meant and length(span):  # evidence that comes later and says otherwise holds
            is_meant = stop.place == (gap.place_key or 0) and apart_m(at, stop.at) <= SAME_SITE_M
        for start_s, end_s in outside(stop.span, [span]) if is_meant else [stop.span]:
            resumes_s = stop.resumes_s if start_s == stop.start_s else 0
            found.append(replace(stop, start_s=start_s, end_s=end_s, resumes_s=resumes_s))
    return found


def _with_kept(stops: list[_Stop], kept: EditRow, deleted: Sequence[Span]) -> list[_Stop]:
    """With a stop that rested on a deleted span, for as long as the evidence tells of no other."""
    at, key = (kept.lat or 0, kept.lon or 0), kept.place_key or 0
    taken, stops = sorted([*(stop.span for stop in stops), *deleted]), stops.copy()
    for span in outside(_span_of(kept), taken):
        if length(span) < LONG_STAY_S and {*span}.isdisjoint(_span_of(kept)):
            continue  # the way between two stops that later evidence has shown
        new = _Stop(*span, at, Evidence.EXPORT if key else Evidence.FIXES, kept.radius_m or 0, key)
        for other in [x for x in stops if overlap(x.span, span) == 0]:
            if key in (0, other.place) and apart_m(at, other.at) <= SAME_DOOR_M:
                stops.remove(other)
                first, last = sorted([new, other], key=lambda stop: stop.span)
                new = replace(other, start_s=first.start_s, end_s=last.end_s)
                new.resumes_s = first.resumes_s
        insort(stops, new, key=lambda stop: stop.span)
    return stops


def _stay_as_stop(stay: np.void) -> _Stop:
    step = ONGOING_GRID_DEG if stay["ongoing"] else GRID_DEG
    at = tuple(round(round(stay[x] / step) * step, 5) for x in ("lat", "lon"))
    start_s, end_s = int(stay["start_ms"]) // 1000, int(stay["end_ms"]) // 1000
    radius_m = stay["radius_m"] // RADIUS_STEP_M * RADIUS_STEP_M
    stop = _Stop(start_s, end_s, (at[0], at[1]), Evidence.FIXES, radius_m)
    if not stop.is_vague:
        stop.has_firm_start = start_s - stay["before_ms"] // 1000 <= FIRM_S
        stop.has_firm_end = stay["after_ms"] > 0 and stay["after_ms"] // 1000 - end_s <= FIRM_S
    return stop


def _agreed(exported: list[_Stop], places: Mapping[int, StoredPlace]) -> list[_Stop]:
    """Exported visits with their repeats merged. Where two still overlap, the briefer holds."""
    groups: list[list[_Stop]] = []
    open_groups: list[list[_Stop]] = []
    for stop in exported:
        open_groups = [g for g in open_groups if any(x.end_s + LATE_S > stop.start_s for x in g)]
        if group := next((g for g in open_groups if any(_repeats(stop, x) for x in g)), None):
            group.append(stop)
        else:
            groups.append([stop])
            open_groups.append(groups[-1])
    merged = []
    for group in groups:
        span = group[0].start_s, max(stop.end_s for stop in group)
        best = max(
            group,
            key=lambda x: (4 * length(x.span) >= length(span), _identity(places[x.place])),
        )
        merged.append(replace(best, start_s=span[0], end_s=span[1]))
    taken: list[Span] = []
    kept = []
    for stop in sorted(merged, key=lambda stop: length(stop.span)):
        kept += _in_parts(stop, _claim(taken, stop.span, remnant_s=REMNANT_S // 3))
    return sorted(kept, key=lambda stop: stop.span)


def _repeats(a: _Stop, b: _Stop) -> bool:
    distance_m, shared_s = apart_m(a.at, b.at), overlap(a.span, b.span)
    is_brief = max(length(a.span), length(b.span)) <= EARLY_S
    if a.place == b.place or (is_brief and distance_m < 1):
        return shared_s > (-LATE_S if is_brief else 0)
    if distance_m <= SAME_DOOR_M:
        return 2 * shared_s >= min(length(a.span), length(b.span))
    return is_same_stop(a.span, b.span, distance_m)


def _with_exports(stays: list[_Stop], exported: list[_Stop]) -> list[_Stop]:
    """Fixes give the times, and an export the place and the times that fixes did not see."""
    starts_s, ends_s = [stay.start_s for stay in stays], [stay.end_s for stay in stays]
    told_of: dict[int, list[_Stop]] = defaultdict(list)
    taken: list[Span] = []
    stops, rest = [], []
    for visit in exported:
        during = range(bisect_right(ends_s, visit.start_s), bisect_left(starts_s, visit.end_s))
        same = [i for i in during if _tells_of(visit, stays[i])]
        for i in same:
            told_of[i].append(visit)
        # The device stayed behind, slept, or did not move far enough to show this visit.
        if not same and any(_is_inside(visit, stays[i]) for i in during):
            stops += _in_parts(visit, _claim(taken, visit.span))
        else:
            rest.append((visit, [stays[i] for i in same]))
    for i, stay in enumerate(stays):
        for part in _divided(stay, told_of[i]):
            stops += _in_parts(part, _claim(taken, part.span, remnant_s=60))
    for visit, same_stays in rest:
        firm = {x.start_s for x in same_stays if x.has_firm_start}
        firm |= {x.end_s for x in same_stays if x.has_firm_end}
        edges = {edge for stay in same_stays for edge in stay.span}
        parts = [
            part
            for part in _free(taken, visit.span)
            if firm.isdisjoint(part)
            and (not edges.isdisjoint(part) or _is_worth_keeping(part, visit.span, REMNANT_S))
        ]
        stops += _in_parts(visit, [claimed for part in parts for claimed in _claim(taken, part)])
    return _joined(sorted(stops, key=lambda stop: stop.span))


def _tells_of(visit: _Stop, stay: _Stop) -> bool:
    distance_m = apart_m(visit.at, stay.at)
    shorter_s = min(length(visit.span), length(stay.span))
    if distance_m <= SAME_DOOR_M or is_same_stop(visit.span, stay.span, distance_m, stay.is_vague):
        return True
    # A visit that is not brief beside the stay may share just a part of it.
    reach_m = SAME_VAGUE_STOP_M if stay.is_vague else SAME_SITE_M + stay.radius_m
    is_brief = 4 * length(visit.span) < length(stay.span)
    is_mostly_shared = 2 * overlap(visit.span, stay.span) >= shorter_s
    return distance_m <= reach_m and not is_brief and is_mostly_shared


def _is_inside(visit: _Stop, stay: _Stop) -> bool:
    is_briefer = 2 * length(visit.span) <= length(stay.span)
    return is_briefer and 2 * overlap(visit.span, stay.span) >= length(visit.span)


def _divided(stay: _Stop, visits: list[_Stop]) -> list[_Stop]:
    """A stay, shared out among the exported visits that tell of it."""
    if not visits:
        return [stay]
    stay = replace(stay, evidence=stay.evidence | Evidence.EXPORT)
    if 4 * sum(overlap(visit.span, stay.span) for visit in visits) < length(stay.span):
        return [stay]  # a brief visit at the door does not say where the rest was spent
    edges = pairwise([stay.start_s, *(visit.start_s for visit in visits[1:]), stay.end_s])
    return [
        _at_place(replace(stay, start_s=start_s, end_s=end_s), visit)
        for (start_s, end_s), visit in zip(edges, visits, strict=True)
    ]


def _at_place(stop: _Stop, named: _Stop) -> _Stop:
    """The stop keeps the position of its fixes, if they are sharp, since areas are made of it."""
    evidence = stop.evidence | named.evidence
    if stop.evidence & Evidence.FIXES and not stop.is_vague:
        return replace(stop, place=named.place, evidence=evidence)
    return replace(stop, place=named.place, evidence=evidence, at=named.at, radius_m=0)


def _with_check_ins(
    stops: list[_Stop],
    check_ins: list[_Stop],
    places: Mapping[int, StoredPlace],
    lone: Container[tuple[int | None, int | None]],
) -> list[_Stop]:
    """`lone` has the time and place of those that must stay visits of their own."""
    starts_s, ends_s = [stop.start_s for stop in stops], [stop.end_s for stop in stops]
    told_of: dict[int, list[_Stop]] = defaultdict(list)
    alone = []
    for check_in in check_ins:
        time_s = check_in.start_s
        around = range(
            bisect_left(ends_s, time_s - LATE_S), bisect_right(starts_s, time_s + EARLY_S)
        )
        fitting = [i for i in around if _fits(check_in, stops[i], places)]
        if fitting and (time_s, check_in.place) not in lone:
            nearest = min(
                fitting, key=lambda i: (apart_m(check_in.at, stops[i].at), ends_s[i] <= time_s)
            )
            told_of[nearest].append(check_in)
        else:
            alone.append(check_in)
    named = []
    for i, stop in enumerate(stops):
        parts, surplus = _named(stop, told_of[i])
        named += parts
        alone += surplus
    times_s = sorted({check_in.start_s for check_in in alone})
    found = alone
    for stop in named:
        inside = times_s[bisect_right(times_s, stop.start_s) : bisect_left(times_s, stop.end_s)]
        found += _in_parts(stop, outside(stop.span, [(time_s, time_s + 1) for time_s in inside]))
    return sorted(found, key=lambda stop: stop.span)


def _fits(check_in: _Stop, stop: _Stop, places: Mapping[int, StoredPlace]) -> bool:
    """Whether a check-in says where the stop was, or is only of a brief call nearby."""
    if check_in.place == stop.place:
        return True
    place, distance_m = places[check_in.place].place, apart_m(check_in.at, stop.at)
    if length(stop.span) > LONG_STAY_S and not place.id.startswith(SPOT_PREFIX):
        if place.category is None:
            return distance_m <= SAME_SITE_M + stop.radius_m
        if not is_for_long_stays(place.category):
            return False
    if stop.is_vague:
        return distance_m <= SAME_VAGUE_STOP_M
    is_during = stop.start_s <= check_in.start_s <= stop.end_s
    return distance_m <= (SAME_STOP_M if is_during else ON_THE_WAY_M)


def _named(stop: _Stop, check_ins: list[_Stop]) -> tuple[list[_Stop], list[_Stop]]:
    """The stop, divided at each check-in at another place, and those that find no time in it."""
    parts: list[_Stop] = []
    surplus = []
    for check_in in check_ins:
        if not parts:
            parts.append(_at_place(stop, check_in))
        elif check_in.place == parts[-1].place:
            continue
        elif parts[-1].start_s < check_in.start_s < stop.end_s:
            parts[-1].end_s = check_in.start_s
            parts.append(_at_place(replace(stop, start_s=check_in.start_s, resumes_s=0), check_in))
        else:
            surplus.append(check_in)
    return parts or [stop], surplus


def _free(taken: list[Span], span: Span) -> list[Span]:
    first, last = bisect_left(taken, (span[0], 0)), bisect_left(taken, (span[1], 0))
    return outside(span, taken[max(first - 1, 0) : last])


def _claim(taken: list[Span], span: Span, remnant_s: int = 0) -> list[Span]:
    """Take what is still free of a span, less any scraps."""
    parts = [part for part in _free(taken, span) if _is_worth_keeping(part, span, remnant_s)]
    for part in parts:
        insort(taken, part)
    return parts


def _is_worth_keeping(part: Span, whole: Span, remnant_s: int) -> bool:
    return length(part) >= remnant_s or 2 * length(part) >= length(whole)


def _in_parts(stop: _Stop, parts: list[Span]) -> list[_Stop]:
    """After a brief break, a stop goes on. After a longer one, the person has come again."""
    found: list[_Stop] = []
    for start_s, end_s in parts:
        resumes_s = stop.resumes_s if start_s == stop.start_s else 0
        if found and start_s - found[-1].end_s <= REMNANT_S:
            resumes_s = found[-1].end_s
        found.append(replace(stop, start_s=start_s, end_s=end_s, resumes_s=resumes_s))
    return found


def _joined(stops: list[_Stop]) -> list[_Stop]:
    """A stay and what an export adds at either end are one stop."""
    found: list[_Stop] = []
    for stop in stops:
        last = found[-1] if found else None
        if last and last.end_s == stop.start_s and last.place == stop.place != 0:
            if stop.evidence & ~last.evidence & Evidence.FIXES:
                last.at, last.radius_m = stop.at, stop.radius_m
            last.end_s, last.evidence = stop.end_s, last.evidence | stop.evidence
        else:
            found.append(stop)
    return found


def _clipped(stops: list[_Stop], first_s: int, after_s: int) -> np.ndarray:
    rows = [
        (
            max(stop.start_s, first_s),
            min(stop.end_s, after_s),
            *stop.at,
            stop.radius_m,
            stop.place,
            first_s if stop.start_s < first_s else stop.resumes_s,
            stop.evidence,
        )
        for stop in stops
        if stop.start_s < after_s and (stop.end_s > first_s or stop.start_s == first_s)
    ]
    return np.array(rows, STOP)


def _position(stored: StoredPlace) -> Position:
    return stored.place.lat, stored.place.lon


def _identity(stored: StoredPlace) -> tuple[bool, str, float, float, str]:
    place = stored.place
    return bool(place.name), place.name or "", place.lat, place.lon, stored.file_id or place.id
