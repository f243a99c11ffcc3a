"""From the stays of each of a user's devices to the stays of the person."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m
from nextstop.core.history.timeline import EditRow
from nextstop.core.tracks import STAY, VAGUE_RADIUS_M
from nextstop.mining.stays import join_stays
from nextstop.mining.stays.detection import MIN_STAY_MS
from nextstop.mining.timeline.spans import Span, is_same_stop, outside

SAME_SPOT_M = 100.0
MOVED_M = 150.0
HOUR_MS = 3_600_000
JUST_BEFORE_MS = 10 * 60_000
REMNANT_MS = 20 * 60_000  # less is the walk from a parked car, not a stay at it
WALK_M_S = 1.5
PROMPT_MS = 2 * HOUR_MS  # a device seen elsewhere this soon after a stay left when it ended
AWAY_MS = 12 * HOUR_MS  # how long the last word of a device that travelled holds


@dataclass
class _DeviceStay:
    device: int
    row: np.void
    span: Span
    at: Position
    is_vague: bool
    arrived_ms: int  # when the device last came to this spot from elsewhere, or 0
    left_ms: int | None  # when it was next on the move
    next_ms: int  # when its next stay begins
    is_followed: bool = False  # by another stay

    @property
    def rank(self) -> tuple[float, ...]:
        """Whichever device has travelled last is with the person."""
        return self.arrived_ms, self.left_ms is not None, self._fixes_per_hour(), *self.at

    def _fixes_per_hour(self) -> float:
        return float(self.row["fixes"]) * HOUR_MS / (self.span[1] - self.span[0] + 1)


def stays_of_person(
    tracks: Sequence[np.ndarray], deleted: Sequence[Span], in_one_spot: Collection[Span] = ()
) -> np.ndarray:
    """One array of stays with no overlaps, and none of it in the deleted spans of seconds.

    Each track is one device's stays in order of their starts. Their order makes no difference.
    """
    joined = [join_stays(track) for track in tracks if len(track)]
    stays = _merged(joined) if len(joined) > 1 else np.concatenate([np.zeros(0, STAY), *joined])
    for start_s, end_s in deleted:
        stays = without_span(stays, start_s * 1000, end_s * 1000, (start_s, end_s) in in_one_spot)
    return stays


def without_span(
    stays: np.ndarray, start_ms: int, end_ms: int, is_still: bool = True
) -> np.ndarray:
    """Cut a span of time out of stays. A piece too short to be a stay goes too."""
    touched = (stays["start_ms"] < end_ms) & (stays["end_ms"] > start_ms)
    # A vague stay is placed by its first fix. If the user moved during the span, what follows it
    # would be inferred across it, unless later fixes bear it out.
    is_placed = is_still | (stays["radius_m"] < VAGUE_RADIUS_M) | (stays["fixes"] > 2)
    before, after = stays[touched], stays[touched & is_placed]
    before["end_ms"], before["ongoing"], after["start_ms"] = start_ms, False, end_ms
    pieces = np.concatenate([before, after])
    length_ms = pieces["end_ms"] - pieces["start_ms"]
    pieces["seen_s"] = np.minimum(pieces["seen_s"], length_ms // 1000)
    left = np.concatenate([stays[~touched], pieces[length_ms >= MIN_STAY_MS]])
    return left[np.argsort(left["start_ms"], kind="stable")]


def with_kept_stops(stays: np.ndarray, edits: Iterable[EditRow]) -> np.ndarray:
    """The person's stays, with the time that rested on fixes in a span that is now deleted."""
    for edit in edits:
        if edit.kind != "kept_stop" or edit.place_key:
            continue
        span_ms = (edit.start_s or 0) * 1000, (edit.end_s or 0) * 1000
        for start_ms, end_ms in outside(span_ms, stays[["start_ms", "end_ms"]].tolist()):
            new = np.zeros(1, STAY)
            new[["start_ms", "end_ms", "lat", "lon"]] = start_ms, end_ms, edit.lat, edit.lon
            # Stops are kept to the second.
            is_part = (stays["start_ms"] < end_ms + 1000) & (stays["end_ms"] > start_ms - 1000)
            is_part &= distance_m(new["lat"], new["lon"], stays["lat"], stays["lon"]) <= SAME_SPOT_M
            if is_part.any():
                parts = stays[is_part]
                new[0], new["seen_s"] = parts[-1], parts["seen_s"].sum()
                new["start_ms"] = min(start_ms, parts["start_ms"][0])
                new["end_ms"] = max(end_ms, parts["end_ms"][-1])
            elif end_ms - start_ms < MIN_STAY_MS:
                continue
            stays = np.concatenate([stays[~is_part], new], dtype=STAY)
            stays = stays[np.argsort(stays["start_ms"], kind="stable")]
    return stays


def _merged(tracks: Sequence[np.ndarray]) -> np.ndarray:
    stays = [stay for device, track in enumerate(tracks) for stay in _described(device, track)]
    starts_ms = np.array([stay.span[0] for stay in stays])
    nexts_ms = np.array([stay.next_ms for stay in stays])
    pieces = []
    for stay in stays:
        during = np.flatnonzero((starts_ms < stay.span[1]) & (nexts_ms > stay.span[0]))
        others = (stays[i] for i in during if stays[i].device != stay.device)
        away = sorted(filter(None, (_away(stay, other) for other in others)))
        pieces += [
            (x, stay)
            for x in outside(stay.span, away)
            if x == stay.span or x[1] - x[0] >= REMNANT_MS
        ]
    groups: list[list[tuple[Span, _DeviceStay]]] = []
    end_ms = 0
    for span, stay in sorted(pieces, key=lambda piece: (piece[0], piece[1].rank)):
        if span[0] <= end_ms and any(_agree(stay, other) for _, other in groups[-1]):
            groups[-1].append((span, stay))
        elif span[1] - max(span[0], end_ms) >= MIN_STAY_MS:
            groups.append([((max(span[0], end_ms), span[1]), stay)])
        else:
            continue
        end_ms = max(end_ms, span[1])
    merged = np.array([_as_one(group) for group in groups], STAY)
    merged["ongoing"][:-1] = False
    return merged


def _described(device: int, track: np.ndarray) -> list[_DeviceStay]:
    found: list[_DeviceStay] = []
    for row in track:
        span, at = (int(row["start_ms"]), int(row["end_ms"])), (row["lat"], row["lon"])
        moved_m = max(MOVED_M, row["radius_m"])
        came = row["detour_m"] > moved_m or (found and apart_m(found[-1].at, at) > moved_m)
        came = came or (not found and 1000 < span[0] - row["before_ms"] <= JUST_BEFORE_MS)
        arrived_ms = span[0] if came else found[-1].arrived_ms if found else 0
        if found:
            last = found[-1]
            last.next_ms, last.is_followed = span[0], True
            last.left_ms = _left_ms(last.span[1], last.left_ms or span[0]) if came else None
        left_ms = _left_ms(span[1], int(row["after_ms"])) if row["after_ms"] else None
        is_vague = row["radius_m"] >= VAGUE_RADIUS_M
        next_ms = (left_ms or span[1]) + AWAY_MS
        found.append(_DeviceStay(device, row, span, at, is_vague, arrived_ms, left_ms, next_ms))
    return found


def _left_ms(end_ms: int, elsewhere_ms: int) -> int:
    """A device that fell silent says nothing of when the person left."""
    return end_ms if elsewhere_ms - end_ms <= PROMPT_MS else elsewhere_ms


def _away(stay: _DeviceStay, other: _DeviceStay) -> Span | None:
    """When another device shows that the person was not at this stay."""
    # A device that reports less often may seem to set out long before one that it travels with.
    is_carried = stay.left_ms is not None and stay.span[1] < other.next_ms
    if not _agree(stay, other) and other.rank > stay.rank:
        return other.span[0], other.span[1] if is_carried else _back_ms(stay, other)
    if is_carried or other.left_ms is None or other.left_ms <= stay.arrived_ms:
        return None
    return other.left_ms, _back_ms(stay, other)


def _back_ms(stay: _DeviceStay, other: _DeviceStay) -> int:
    """Until when the other device's word holds. It may be switched off on the way back."""
    if other.left_ms is None or (other.is_followed and other.next_ms - other.left_ms <= AWAY_MS):
        return other.next_ms if other.is_followed else other.span[1] + AWAY_MS
    walk_ms = int(1000 * apart_m(stay.at, other.at) / WALK_M_S)
    return min(other.next_ms, other.left_ms + min(max(walk_ms, REMNANT_MS), PROMPT_MS))


def _agree(a: _DeviceStay, b: _DeviceStay) -> bool:
    distance_m = apart_m(a.at, b.at)
    is_vague = a.is_vague or b.is_vague
    return distance_m <= SAME_SPOT_M or is_same_stop(a.span, b.span, distance_m, is_vague)


def _as_one(group: list[tuple[Span, _DeviceStay]]) -> np.void:
    best = max((stay for _, stay in group), key=lambda stay: (not stay.is_vague, stay.rank))
    (start_ms, _), first = group[0]
    (_, end_ms), last = max(group, key=lambda piece: (piece[0][1], piece[1].rank))
    one = np.array([best.row], STAY)[0]
    one["start_ms"], one["end_ms"] = start_ms, end_ms
    # An edge made by cutting is as sure as the other device's fix that made it.
    one["before_ms"] = first.row["before_ms"] if start_ms == first.span[0] else start_ms
    one["after_ms"] = last.row["after_ms"] if end_ms == last.span[1] else end_ms
    one["ongoing"] = last.row["ongoing"] and end_ms == last.span[1]
    # Which moments each device saw is not kept, so count the least that they can have seen.
    one["seen_s"] = max(min(stay.row["seen_s"], (b - a) // 1000) for (a, b), stay in group)
    return one  # type: ignore[no-any-return]
