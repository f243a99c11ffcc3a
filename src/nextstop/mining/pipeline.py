"""From a user's fixes to their timeline in one pure step: stays, then stops, then visits and areas.

All mining goes through `run`, whether of one more fix or of years, here or on a worker. This
imports neither the store nor Polars, so that a new worker is soon ready.
"""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextstop.core.history.histories import Change, Chunk, History, Reach, joined
from nextstop.core.history.timeline import LONGEST_VISIT_S, Evidence, StoredArea
from nextstop.core.limits import LATEST_TIME_S
from nextstop.core.local_time import DAY_S
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.tracks import HOUR_MS, STAY, unpacked
from nextstop.mining.stays import LOOK_BACK_MS, remine, restart_ms
from nextstop.mining.timeline import (
    BLOCK_S,
    Span,
    Surroundings,
    UserTimeline,
    blocks_near,
    build_timeline,
    changed_blocks,
    deleted_spans,
    settled_end_s,
    stitched,
    window_of,
    with_lasting_ids,
)
from nextstop.mining.timeline.stops import EARLY_S

SurroundingsOf = Callable[[str], Surroundings]  # given a user's id
Fixes = Callable[[int], Generator[Chunk, None, None]]  # a user's, from a time in milliseconds on
StayChanges = dict[int, tuple[list[tuple], list[tuple]]]  # by device: those gone, and the new ones
Blocks = dict[int, np.ndarray]

WHOLE, STOPS_ALONE = Reach(), Reach(LATEST_TIME_S)
RESTARTS_S = 7 * DAY_S, 120 * DAY_S  # guesses of how long before a change mining can resume
_STOP_BLOCKS = LONGEST_VISIT_S // BLOCK_S + 1  # a stop may have begun so many blocks earlier


class Task(NamedTuple):
    history: History
    fixes: Fixes


class Result(NamedTuple):
    user_key: int
    generation: int
    changes: list[Change]  # that have been followed
    old_areas: list[StoredArea]
    stays: StayChanges
    blocks: Blocks  # those that have changed
    # Unless the timeline stands, one of these says what becomes of it.
    timeline: UserTimeline | None = None
    growth: Span | None = None  # the old and the new end of the latest visit, which only went on
    needs_all_stops: bool = False  # so it takes another run


def held(chunks: Sequence[Chunk], start_ms: int) -> Generator[Chunk, None, None]:
    """`Fixes`, given those that have been read from `fixes_needed_ms` on."""
    return (chunk for chunk in chunks if chunk[0].hours[-1] >= start_ms // HOUR_MS)


class CatalogueCopy:
    """`SurroundingsOf` for workers: the places as of one moment, with each user's listed rows."""

    def __init__(self, catalogue: Catalogue, listed: Mapping[str, Sequence[int]]) -> None:
        self._pickled, self._listed = pickle.dumps(catalogue), listed

    def __call__(self, user: str) -> Surroundings:
        rows = self._listed.get(user)
        return Surroundings(self._places.near, self._places.search_of(rows) if rows else None)

    @cached_property
    def _places(self) -> Catalogue:
        places: Catalogue = pickle.loads(self._pickled)
        return places


def run(task: Task, surroundings_of: SurroundingsOf) -> Result:
    old = task.history
    new, stays, blocks = followed(*task)
    done = Result(old.user_key, old.generation, old.changes, old.areas, stays, blocks)
    is_regrouped = any(change.from_ms is None for change in old.changes)
    if not (old.is_derived and (blocks or is_regrouped)):
        return done
    if not is_regrouped and (growth := _growth(old, blocks)):
        return done._replace(growth=growth)
    if old.reach.first_block:
        return done._replace(needs_all_stops=True)
    return done._replace(timeline=timeline_of(new, surroundings_of(old.user)))


def run_all(surroundings_of: SurroundingsOf, tasks: Sequence[Task]) -> list[Result]:
    results = []
    for task in tasks:
        with suppress(Exception):  # the user stays due, and the caller then meets the fault itself
            results.append(run(task, surroundings_of))
    return results


def followed(history: History, fixes: Fixes) -> tuple[History, StayChanges, Blocks]:
    """The history once its changes have reached its stays and stops, and what changed in those."""
    devices, stays = history.devices.copy(), StayChanges()
    spans_s = [(a // 1000, b // 1000) for a, b in _changed_ms(history, None)]
    for key, from_ms in _restarts_ms(history).items():
        before, mined = devices[key].mined, _mined(history, fixes, key, from_ms)
        old, new = (set(x[x["start_ms"] >= (from_ms or 0)].tolist()) for x in (before, mined))
        devices[key] = devices[key]._replace(mined=mined)
        stays[key] = sorted(old - new), sorted(new - old)
        spans_s += [(stay[0] // 1000, stay[1] // 1000) for stay in old ^ new]
    history = history._replace(changes=[], devices=devices)
    evidence = tracks_of(history), history.recorded, history.claims, history.edits
    blocks = changed_blocks(blocks_near(spans_s), history.blocks, *evidence) if spans_s else {}
    return history._replace(blocks=history.blocks | blocks), stays, blocks


def tracks_of(history: History) -> list[np.ndarray]:
    """Each device's stays, in order."""
    tracks = (np.concatenate([x.mined, x.kept], dtype=STAY) for x in history.devices.values())
    return [x[np.lexsort([x["lon"], x["lat"], x["end_ms"], x["start_ms"]])] for x in tracks]


def stops_of(history: History) -> np.ndarray:
    return stitched(stops for _, stops in sorted(history.blocks.items()))


def timeline_of(history: History, surroundings: Surroundings) -> UserTimeline:
    stops = stops_of(history)
    named = {*np.unique(stops["place"]).tolist(), *(edit.place_key for edit in history.edits)}
    claims = {key: place for key, place in history.claims.items() if key in named}
    found = build_timeline(stops, history.edits, claims, surroundings)
    return with_lasting_ids(found, history.areas)


def reaches(changes: Sequence[Change]) -> Iterator[Reach]:
    """How much to read for these changes, from little to all. Take the first that `is_enough`."""
    starts_s = [x.from_ms // 1000 for x in changes if x.from_ms is not None]
    # A few new fixes mostly change no stop, or make the latest one longer.
    is_small = all(
        x.device_key and (x.until_ms or 0) - (x.from_ms or 0) <= DAY_S * 1000 for x in changes
    )
    for back_s in RESTARTS_S:
        since_s = _evidence_since_s(min(starts_s, default=LATEST_TIME_S) - back_s)
        yield Reach(since_s, max(since_s // BLOCK_S - _STOP_BLOCKS, 0) if is_small else 0)
    yield WHOLE


def is_enough(history: History) -> bool:
    """Whether all was read that bears on the stays which are to be mined again."""
    restarts_ms = (from_ms or 0 for from_ms in _restarts_ms(history).values())
    return all(_evidence_since_s(x // 1000) >= history.reach.since_s for x in restarts_ms)


def fixes_needed_ms(history: History) -> int | None:
    """From when the user's fixes must be read. None if none has changed."""
    return min(map(_start_ms, _restarts_ms(history).values()), default=None)


def _evidence_since_s(changed_s: int) -> int:
    return max(window_of(min(blocks_near([(changed_s, changed_s)])))[0], 0)


def _changed_ms(history: History, device_key: int | None) -> list[Span]:
    own = (x for x in history.changes if x.device_key == device_key)
    return [(x.from_ms, x.until_ms or 0) for x in own if x.from_ms is not None]


def _restarts_ms(history: History) -> dict[int, int | None]:
    """Where to mine from, for each device whose fixes have changed."""
    return {
        key: restart_ms(device.mined, min(changed)[0])
        for key, device in history.devices.items()
        if (changed := _changed_ms(history, key))
    }


def _start_ms(from_ms: int | None) -> int:
    return 0 if from_ms is None else from_ms - LOOK_BACK_MS


def _mined(history: History, fixes: Fixes, device_key: int, from_ms: int | None) -> np.ndarray:
    """The device's stays. The fixes between changes that lie far apart are passed over."""
    mined = history.devices[device_key].mined
    for first_ms, last_ms in joined(_changed_ms(history, device_key)):
        from_ms = max(from_ms or 0, restart_ms(mined, first_ms) or 0) or None
        earlier, later = np.split(mined, [np.searchsorted(mined["start_ms"], from_ms or 0)])
        unwanted_ms = [(a * 1000, b * 1000) for a, b in deleted_spans(history.edits)]
        with closing(fixes(start_ms := _start_ms(from_ms))) as chunks:  # rarely read to the end
            track = _track(chunks, device_key, [(0, start_ms), *unwanted_ms])
            fresh, until_ms = remine(track, from_ms, later, last_ms)
        mined = np.concatenate([earlier, fresh, later[later["start_ms"] >= until_ms]], dtype=STAY)
    return mined


def _track(
    chunks: Iterable[Chunk], device_key: int, unwanted_ms: Sequence[Span]
) -> Iterator[np.ndarray]:
    for packed, origins in chunks:
        fixes, numbers = unpacked(packed, unwanted_ms)
        is_own = np.isin(numbers, origins.get(device_key, []))
        yield fixes if is_own.all() else fixes[is_own]


def _growth(history: History, changed: Blocks) -> Span | None:
    if list(changed) != [last := max(history.blocks, default=None)] or last is None:
        return None
    recent = {x: stops for x, stops in history.blocks.items() if x >= last - _STOP_BLOCKS}
    before, after = (stitched(x.values()) for x in (recent, recent | changed))
    if len(before) != len(after) or not after[-1]["evidence"] & Evidence.FIXES:
        return None
    if settled_end_s(before[-1]) != settled_end_s(after[-1]):
        return None
    start_s, old_s, new_s = (int(x) for x in (*before[-1].item()[:2], after["end_s"][-1]))
    after["end_s"][-1] = old_s
    is_edited = any((edit.end_s or 0) >= start_s - EARLY_S for edit in history.edits)
    if after.tobytes() != before.tobytes() or is_edited or start_s == old_s:
        return None
    return old_s, new_s
