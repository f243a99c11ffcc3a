"""Heals a device's stays by what only their neighbours show."""

import numpy as np

from nextstop.core.geo import EARTH_RADIUS_M, positions_of, unit_vectors
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.mining.stays.cleaning import HOUR_MS, RUNNING_M_S
from nextstop.mining.stays.detection import DISPLACEMENT_M, MAX_STAY_MS

MINUTE_MS = 60_000
NEIGHBOURS_MS = 48 * HOUR_MS  # stays further apart have no bearing on each other

SAME_SPOT_M = 50.0
OVERLAP_M = 100.0
DETOUR_M = 120.0  # going no further than this is not leaving

NEXT_DOOR_M = 450.0
BRIEF_MS = 30 * MINUTE_MS

SITE_RADIUS_M = 280.0
SITE_STAYS = 4
SITE_MS = 2 * HOUR_MS, 24 * HOUR_MS  # the least and the most that a visit to a site lasts
SITE_STAY_MS = 5 * HOUR_MS  # a longer stay is a place of its own
SITE_GAP_MS = 65 * MINUTE_MS
MAIN_SPOT_M = 30.0
MAIN_SPOT_SHARE = 0.7  # with more of the time, a spot is a base and the rest are outings
SITE_FOLDING = 1.5  # the way through a site is this much longer than from its start to its end

STRAIGHT = 0.9
HALT_MS = 12 * MINUTE_MS


def join_stays(stays: np.ndarray) -> np.ndarray:
    """Heal one device's stays.

    The pieces of one stay become one, and so does moving about a large site. Creeping along a
    road and stays made of bad positions are dropped. Each result depends only on the stays within
    two days of it.

    Args:
        stays: One device's stays in order of their starts, as from `find_stays`. They may overlap.

    Returns:
        A new array of stays, in order and with no overlaps.

    Example:
        >>> import numpy as np
        >>> from nextstop.core.tracks import STAY
        >>> from nextstop.mining.stays import join_stays
        >>> stays = np.zeros(2, STAY)
        >>> stays["start_ms"], stays["end_ms"] = [0, 4_000_000], [3_600_000, 7_200_000]
        >>> stays["lat"], stays["lon"], stays["detour_m"] = 48.85, 2.35, [0, 60]
        >>> join_stays(stays)[["start_ms", "end_ms"]].tolist()
        [(0, 7200000)]
    """
    stays = _without_overlaps(stays.copy())
    links = _same_spot(stays) | _weak_positions(stays) | _bad_positions(stays)
    stays = _sites_joined(_joined(stays, links))
    return _without(stays, _creeping(stays))


def _places_m(stays: np.ndarray) -> np.ndarray:
    return np.asarray(EARTH_RADIUS_M * unit_vectors(stays["lat"], stays["lon"]))


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=-1)))


def _lasted_ms(stays: np.ndarray) -> np.ndarray:
    return np.asarray(stays["end_ms"] - stays["start_ms"])


def _links(stays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The time and the distance from each stay to the next."""
    places_m = _places_m(stays)
    return stays["start_ms"][1:] - stays["end_ms"][:-1], _lengths(places_m[1:] - places_m[:-1])


def _runs(links: np.ndarray) -> list[list[int]]:
    """The start and stop of each run of linked stays."""
    edges = np.flatnonzero(np.diff(np.concatenate(([False], links, [False]))))
    return [[start, stop + 1] for start, stop in edges.reshape(-1, 2).tolist()]


def _as_one(pieces: np.ndarray) -> np.void:
    one, last = pieces[:1].copy()[0], pieces[pieces["end_ms"].argmax()]
    radius_m = pieces["radius_m"]
    # A vague piece barely moves a sharp one.
    weights = (_lasted_ms(pieces) + 1) / np.where(radius_m < VAGUE_RADIUS_M, 1, radius_m) ** 2
    one["lat"], one["lon"] = positions_of(weights @ unit_vectors(pieces["lat"], pieces["lon"]))
    one["radius_m"] = np.average(radius_m, weights=weights)
    for name in ("end_ms", "after_ms", "ongoing"):
        one[name] = last[name]
    one["fixes"], one["drift_m"], one["trend"] = pieces["fixes"].sum(), 0, 0
    one["seen_s"] = min(pieces["seen_s"].sum(), (one["end_ms"] - one["start_ms"]) // 1000)
    return one  # type: ignore[no-any-return]


def _without_overlaps(stays: np.ndarray) -> np.ndarray:
    """Stays that meet at one spot become one. Elsewhere the later begins when the earlier ends."""
    if (stays["start_ms"][1:] > stays["end_ms"][:-1]).all():
        return stays
    kept = [0]
    for i in range(1, len(stays)):
        earlier, later = stays[kept[-1]], stays[i]
        if later["start_ms"] <= earlier["end_ms"]:
            pair = stays[[kept[-1], i]]
            if _links(pair)[1][0] <= max(OVERLAP_M, pair["radius_m"].max()):
                stays[kept[-1]] = _as_one(pair)
                continue
            later["start_ms"] = earlier["end_ms"] + 1
            if later["end_ms"] <= later["start_ms"]:
                continue
            later["seen_s"] = min(later["seen_s"], (later["end_ms"] - later["start_ms"]) // 1000)
        kept.append(i)
    return stays[kept]


def _creeping(stays: np.ndarray) -> np.ndarray:
    """Which stays are stretches of a slow journey."""
    gap_ms, apart_m = _links(stays)
    linked = (gap_ms <= BRIEF_MS) & (apart_m <= NEXT_DOOR_M)
    places_m, lasted_ms = _places_m(stays), _lasted_ms(stays)
    across_m = _lengths(places_m[2:] - places_m[:-2])
    passed = np.zeros(len(stays), bool)  # on a straight way from the last stay to the next
    passed[1:-1] = linked[:-1] & linked[1:] & (across_m >= STRAIGHT * (apart_m[:-1] + apart_m[1:]))

    def beside(marked: np.ndarray) -> np.ndarray:
        count = np.zeros(len(stays), int)
        count[1:] += linked & marked[:-1]
        count[:-1] += linked & marked[1:]
        return count

    drift_m, trend = stays["drift_m"], stays["trend"]
    trending = (trend >= 0.6) & (drift_m >= np.maximum(40, 1.5 * stays["radius_m"]))
    # Two neighbouring spots make one step, whose trend is at most 0.75 given enough fixes.
    even = trending & (trend >= 0.85)
    creeping = even & (((drift_m >= 60) & (stays["fixes"] >= 6)) | (beside(even) > 0))
    creeping |= trending & (passed | (beside(passed) > 0)) & (beside(trending) > 0)
    halt = lasted_ms < HALT_MS
    creeping |= halt & passed & (beside(halt & passed) == 2)  # stop and go, five times in a row
    for _ in range(2):
        creeping |= halt & (beside(creeping & passed) > 0)
    return np.asarray(creeping)


def _without(stays: np.ndarray, dropped: np.ndarray) -> np.ndarray:
    """The way through dropped stays becomes part of the next one's detour."""
    for start, stop in _runs(dropped[:-1]):
        places_m, after = _places_m(stays[start:stop]), stays[stop - 1]
        away_m = _lengths(places_m - places_m[-1])
        farthest_m = np.maximum(away_m, stays["detour_m"][start:stop] - away_m)
        near = after["start_ms"] - stays["end_ms"][start:stop] <= NEIGHBOURS_MS // 2
        after["detour_m"] = farthest_m[near].max() if after["detour_m"] else 0
    return np.asarray(stays[~dropped])


def _same_spot(stays: np.ndarray) -> np.ndarray:
    """Which stays the next one continues, as the device never really left."""
    gap_ms, apart_m = _links(stays)
    radius_m, detour_m = stays["radius_m"], stays["detour_m"][1:]
    wider_m = np.maximum(radius_m[:-1], radius_m[1:])
    reach_m = np.where(wider_m < VAGUE_RADIUS_M, radius_m[:-1] + radius_m[1:], 0.8 * wider_m)
    same = (apart_m <= np.maximum(SAME_SPOT_M, reach_m)) & (gap_ms <= NEIGHBOURS_MS)
    return np.asarray(same & (detour_m > 0) & (detour_m <= np.maximum(DETOUR_M, reach_m)))


def _weak_positions(stays: np.ndarray) -> np.ndarray:
    """The links to and from a stay of weak fixes that may have missed the spot on either side."""
    gap_ms, apart_m = _links(stays)
    places_m, detour_m = _places_m(stays), stays["detour_m"][1:]
    accuracy_m = stays["radius_m"] - DISPLACEMENT_M  # above zero for weak fixes
    direct = (gap_ms <= SITE_GAP_MS) & (detour_m > 0) & (detour_m <= apart_m + DETOUR_M)
    between = direct[:-1] & direct[1:] & (accuracy_m[:-2] <= 0) & (accuracy_m[2:] <= 0)
    between &= (accuracy_m[1:-1] > 0) & (apart_m[:-1] <= 3 * accuracy_m[1:-1])
    between &= _lengths(places_m[2:] - places_m[:-2]) <= DISPLACEMENT_M
    links = np.zeros(len(gap_ms), bool)
    links[:-1] |= between
    links[1:] |= between
    return links


def _bad_positions(stays: np.ndarray) -> np.ndarray:
    """The links to and from a brief stay next door, between two at one spot, that no walk led to.

    Such a stay is given its neighbours' position.
    """
    gap_ms, apart_m = _links(stays)
    links = np.zeros(len(gap_ms), bool)
    jump = (apart_m <= NEXT_DOOR_M) & (apart_m * 1000 > RUNNING_M_S * gap_ms)
    jump &= stays["detour_m"][1:] > 0
    lasted_ms = _lasted_ms(stays)
    for i in np.flatnonzero(jump[:-1] & jump[1:] & (lasted_ms[1:-1] <= BRIEF_MS)) + 1:
        around = stays[[i - 1, i + 1]]
        if lasted_ms[i] < _lasted_ms(around).max() and _links(around)[1][0] <= SAME_SPOT_M:
            stays[i]["lat"], stays[i]["lon"] = around[["lat", "lon"]][_lasted_ms(around).argmax()]
            links[i - 1 : i + 1] = True
    return links


def _joined(stays: np.ndarray, links: np.ndarray) -> np.ndarray:
    # Without cuts, a device that never moves would have one stay that hangs on all of its past.
    start_ms, keep = stays["start_ms"], np.ones(len(stays), bool)
    links = links & (_lasted_ms(stays)[:-1] < MAX_STAY_MS - 1)
    new_week = start_ms[1:] // MAX_STAY_MS > start_ms[:-1] // MAX_STAY_MS
    for start, stop in _runs(links):
        old = start_ms[start + 1 : stop] - start_ms[start] > NEIGHBOURS_MS
        links[start : stop - 1] &= ~(old & new_week[start : stop - 1])
    for start, stop in _runs(links):
        stays[start], keep[start + 1 : stop] = _as_one(stays[start:stop]), False
    return np.asarray(stays[keep])


def _sites_joined(stays: np.ndarray) -> np.ndarray:
    gap_ms, apart_m = _links(stays)
    part = (_lasted_ms(stays) < SITE_STAY_MS) & (stays["radius_m"] < VAGUE_RADIUS_M)
    detour_m = stays["detour_m"][1:]
    direct = np.where(detour_m > 0, detour_m <= apart_m + DETOUR_M, gap_ms <= BRIEF_MS / 3)
    links = part[:-1] & part[1:] & direct & (gap_ms <= SITE_GAP_MS)
    keep = np.ones(len(stays), bool)
    for start, stop in _runs(links & (apart_m <= 2 * SITE_RADIUS_M)):
        if stays["end_ms"][stop - 1] - stays["start_ms"][start] > SITE_MS[1]:
            continue
        while stop - start >= SITE_STAYS:
            count, radius_m = _site_at_start(stays[start:stop])
            if count:
                stays[start] = _as_one(stays[start : start + count])
                stays["radius_m"][start], keep[start + 1 : start + count] = radius_m, False
            start += max(count, 1)
    return np.asarray(stays[keep])


def _site_at_start(chain: np.ndarray) -> tuple[int, float]:
    """How many of the first stays make a visit to one site, if any do, and the site's radius."""
    places_m, lasted_ms = _places_m(chain), _lasted_ms(chain) + 1.0
    totals_ms = lasted_ms.cumsum()
    centres_m = (places_m * lasted_ms[:, None]).cumsum(axis=0) / totals_ms[:, None]
    radii_m = np.tril(_lengths(centres_m[:, None] - places_m)).max(axis=1)
    count = int(np.flatnonzero(radii_m <= SITE_RADIUS_M)[-1]) + 1
    if count < SITE_STAYS or chain["end_ms"][count - 1] - chain["start_ms"][0] < SITE_MS[0]:
        return 0, 0
    way_m = _lengths(places_m[1:count] - places_m[: count - 1]).sum()
    if way_m < SITE_FOLDING * _lengths(places_m[count - 1] - places_m[0]):
        return 0, 0
    together = _lengths(places_m[:count, None] - places_m[:count]) <= MAIN_SPOT_M
    if (together @ lasted_ms[:count]).max() > MAIN_SPOT_SHARE * totals_ms[count - 1]:
        return 0, 0
    return count, radii_m[count - 1]
