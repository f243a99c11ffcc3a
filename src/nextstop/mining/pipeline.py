"""From a user's fixes to their timeline in one pure step, which is what workers run.

It imports neither the store nor Polars, so that a new worker is soon ready.
"""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextstop.core.history.histories import Change, DeviceHistory, History
from nextstop.core.history.timeline import StoredArea
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.tracks import STAY, PackedFixes, unpacked
from nextstop.mining.stays import LOOK_BACK_MS, remine, restart_ms
from nextstop.mining.timeline import (
    Span,
    Surroundings,
    UserTimeline,
    blocks_near,
    build_timeline,
    changed_blocks,
    deleted_spans,
    stitched,
    with_lasting_ids,
)

SurroundingsOf = Callable[[str], Surroundings]  # given a user's id


class Task(NamedTuple):
    history: History
    fixes: list[PackedFixes]  # the user's, from `fixes_needed_ms` on


class Result(NamedTuple):
    user_key: int
    generation: int
    changes: list[Change]  # that have been followed
    stays: dict[int, tuple[list[tuple], list[tuple]]]  # by device: those gone, and the new ones
    blocks: dict[int, np.ndarray]  # those that have changed
    timeline: UserTimeline | None  # None if it stands
    old_areas: list[StoredArea]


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


def fixes_needed_ms(history: History) -> int | None:
    """From when the user's fixes must be read. None if none has changed."""
    starts_ms = (_start_ms(from_ms) for _, from_ms, _ in _restarts(history))
    return min(starts_ms, default=None)


def run_all(surroundings_of: SurroundingsOf, tasks: Sequence[Task]) -> list[Result]:
    results = []
    for task in tasks:
        with suppress(Exception):  # the user stays due, and the caller then meets the fault itself
            results.append(run(task, surroundings_of(task.history.user)))
    return results


def run(task: Task, surroundings: Surroundings) -> Result:
    history, stays = task.history, {}
    devices = dict(history.devices)
    spans_s: list[Span] = [
        (x.from_ms // 1000, x.until_ms // 1000)
        for x in history.changes
        if x.device_key is None and x.from_ms is not None and x.until_ms is not None
    ]
    for key, from_ms, changed_until_ms in _restarts(history):
        before = devices[key].mined
        later = before[before["start_ms"] >= (from_ms or 0)]
        chunks = _track(task, devices[key], _start_ms(from_ms))
        fresh, until_ms = remine(chunks, from_ms, later, changed_until_ms)
        is_replaced = (before["start_ms"] >= (from_ms or 0)) & (before["start_ms"] < until_ms)
        old, new = set(before[is_replaced].tolist()), set(fresh.tolist())
        stays[key] = sorted(old - new), sorted(new - old)
        spans_s += [(stay[0] // 1000, stay[1] // 1000) for stay in old ^ new]
        mined = np.concatenate([before[~is_replaced], fresh], dtype=STAY)
        devices[key] = devices[key]._replace(mined=mined)

    tracks = [_in_order(np.concatenate([x.mined, x.kept], dtype=STAY)) for x in devices.values()]
    evidence = tracks, history.recorded, history.claims, history.edits
    blocks, timeline = changed_blocks(blocks_near(spans_s), history.blocks, *evidence), None
    if blocks or any(change.from_ms is None for change in history.changes):
        stops = stitched(x for _, x in sorted((history.blocks | blocks).items()))
        named = {*np.unique(stops["place"]).tolist(), *(x.place_key for x in history.edits)}
        claims = {key: place for key, place in history.claims.items() if key in named}
        found = build_timeline(stops, history.edits, claims, surroundings)
        timeline = with_lasting_ids(found, history.areas)
    done = history.user_key, history.generation, history.changes
    return Result(*done, stays, blocks, timeline, history.areas)


def _restarts(history: History) -> Iterator[tuple[int, int | None, int]]:
    """For each device whose fixes have changed: where to mine from, and its latest change."""
    for key, device in history.devices.items():
        if own := [x for x in history.changes if x.device_key == key]:
            first_ms, last_ms = min(x.from_ms or 0 for x in own), max(x.until_ms or 0 for x in own)
            yield key, restart_ms(device.mined, first_ms), last_ms


def _start_ms(from_ms: int | None) -> int:
    return 0 if from_ms is None else from_ms - LOOK_BACK_MS


def _track(task: Task, device: DeviceHistory, start_ms: int) -> Iterator[np.ndarray]:
    deleted_ms = [(a * 1000, b * 1000) for a, b in deleted_spans(task.history.edits)]
    for chunk in task.fixes:
        fixes, origins = unpacked(chunk, [(0, start_ms), *deleted_ms])
        is_own = np.isin(origins, device.origins)
        yield fixes if is_own.all() else fixes[is_own]


def _in_order(stays: np.ndarray) -> np.ndarray:
    return stays[np.lexsort([stays[x] for x in ("lon", "lat", "end_ms", "start_ms")])]
