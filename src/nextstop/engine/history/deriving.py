"""Keeps each user's stored timeline equal to what their evidence, edits and the catalogue give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nextstop.core.history.histories import Change
from nextstop.core.history.timeline import (
    LONGEST_VISIT_S,
    STOP,
    EditRow,
    Evidence,
    StoredArea,
    StoredPlace,
)
from nextstop.core.records.places import Place
from nextstop.engine.context import EngineContext
from nextstop.mining.timeline import (
    BLOCK_S,
    Successors,
    Surroundings,
    UserTimeline,
    blocks_near,
    build_timeline,
    changed_blocks,
    settled_end_s,
    stitched,
    window_of,
    with_lasting_ids,
)
from nextstop.mining.timeline.stops import EARLY_S
from nextstop.store.accounts import users
from nextstop.store.history import areas, edits, fixes, pending, recorded, stays, stops, visits
from nextstop.store.history.areas import Label
from nextstop.store.history.visits import DerivedVisit
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection, revision

Blocks = dict[int, np.ndarray]


class Plan(NamedTuple):
    """A timeline to store, and what it replaces."""

    found: UserTimeline
    old_areas: list[StoredArea]
    old_rows: dict[DerivedVisit, tuple[int, int]]
    keys: dict[str, int]  # of its places, as far as they had keys
    change: visits.Replacement | None  # if they all had


class _Inputs(NamedTuple):
    stops: np.ndarray
    edits: list[EditRow]
    claims: dict[int, StoredPlace]
    user: str
    areas: list[StoredArea]


def follow(context: EngineContext, user_key: int) -> None:
    """Bring the timeline up to date with the stored stays and all other evidence."""
    while not _try_to_follow(context, user_key):
        pass  # someone else has stored a result or removed evidence meanwhile


def timeline_of(context: EngineContext, user_key: int) -> UserTimeline:
    """The stored timeline, with its areas. The user should have been mined."""
    while True:
        with context.database.read() as connection:
            generation = users.generation_of(connection, user_key)
            if users.derived(connection, [user_key]):
                all_stops = stitched(stops.of_user(connection, user_key).values())
            else:
                all_stops = _check_ins_as_stops(connection, user_key)
            said = [stored.edit for stored in edits.of_user(connection, user_key)]
            inputs = _inputs(connection, user_key, all_stops, said)
        found = _built(context, inputs)
        if set(found.stored_areas()) == set(inputs.areas):
            return found
        # Areas of check-ins get their ids when first asked for, which keeps imports quick.
        with context.database.write() as connection:
            if users.next_generation(connection, user_key, generation):
                areas.replace(connection, {user_key: (inputs.areas, found.stored_areas())})
                return found


def _try_to_follow(context: EngineContext, user_key: int) -> bool:
    with context.database.read() as connection:
        changes = [x for x in pending.of_user(connection, user_key) if x.device_key is None]
        if not changes:
            return True
        generation, started = users.generation_of(connection, user_key), revision(connection)
        said = [stored.edit for stored in edits.of_user(connection, user_key)]
        blocks, old = _changed_blocks(connection, user_key, changes, said)
        is_regrouped = any(change.from_ms is None for change in changes)
        grown = None if is_regrouped else _growth(connection, user_key, blocks, old, said)
        inputs = None
        if grown is None and (blocks or is_regrouped) and users.derived(connection, [user_key]):
            every_block = sorted((stops.of_user(connection, user_key) | blocks).items())
            inputs = _inputs(connection, user_key, stitched(x for _, x in every_block), said)
    found = inputs and _built(context, inputs)
    plans = plans_for(context, {user_key: (found, inputs.areas)}) if inputs and found else {}
    with context.database.write() as connection:
        if not users.next_generation(connection, user_key, generation):
            return False
        if plans and not store_timelines(connection, plans, started):
            return False
        if grown:
            visits.set_end(connection, user_key, *grown)
            users.changed(connection, [user_key])
        stops.put(connection, {user_key: blocks})
        pending.remove(connection, changes)
        version = users.revision_of(connection, user_key)
    if found:
        context.last_derived = user_key, version, found
    return True


def _changed_blocks(
    connection: Connection, user_key: int, changes: Iterable[Change], said: Sequence[EditRow]
) -> tuple[Blocks, Blocks]:
    """The blocks of stops that are not as stored, and the stored ones from the first of them on."""
    spans = [
        (x.from_ms // 1000, x.until_ms // 1000)
        for x in changes
        if x.from_ms is not None and x.until_ms is not None
    ]
    due = sorted(blocks_near(spans))
    old = stops.of_user(connection, user_key, due[0]) if due else {}
    devices, found = fixes.devices_of(connection, user_key), Blocks()
    for run in _runs(due):
        first_s, last_s = window_of(run[0])[0], window_of(run[-1])[1]
        tracks = [
            stays.between(connection, x, first_s * 1000, last_s * 1000 + 999) for x in devices
        ]
        told = list(recorded.of_user(connection, user_key, first_s, last_s))
        claims = places.with_keys(connection, {visit.place_key for visit in told})
        found |= changed_blocks(run, old, tracks, told, claims, said)
    return found, old


def _runs(numbers: Sequence[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]


def _growth(
    connection: Connection, user_key: int, blocks: Blocks, old: Blocks, said: Sequence[EditRow]
) -> tuple[int, int, int] | None:
    """If the latest visit has only gone on, its start and its old and new ends."""
    if not old or list(blocks) != [max(old)]:
        return None
    # The latest stop may have begun in an earlier block.
    recent = stops.of_user(connection, user_key, max(old) - LONGEST_VISIT_S // BLOCK_S - 1)
    before, after = (stitched(x.values()) for x in (recent, recent | blocks))
    if len(before) != len(after) or not after[-1]["evidence"] & Evidence.FIXES:
        return None
    if settled_end_s(before[-1]) != settled_end_s(after[-1]):
        return None
    start_s, old_s, new_s = (int(x) for x in (*before[-1].item()[:2], after["end_s"][-1]))
    after["end_s"][-1] = old_s
    is_edited = any((edit.end_s or 0) >= start_s - EARLY_S for edit in said)
    if after.tobytes() != before.tobytes() or is_edited or start_s == old_s:
        return None
    return visits.start_of_last_before(connection, user_key, old_s), old_s, new_s


def _check_ins_as_stops(connection: Connection, user_key: int) -> np.ndarray:
    rows = [
        (v.time_s, v.time_s, v.place.lat, v.place.lon, 0, v.place_key, 0, Evidence.CHECK_IN)
        for v in visits.of_user(connection, user_key)
    ]
    return np.array(rows, STOP)


def _inputs(
    connection: Connection, user_key: int, all_stops: np.ndarray, said: list[EditRow]
) -> _Inputs:
    keys = {*np.unique(all_stops["place"]).tolist(), *(edit.place_key or 0 for edit in said)}
    user = users.id_of(connection, user_key)
    claims = places.with_keys(connection, keys - {0})
    return _Inputs(all_stops, said, claims, user, areas.of_user(connection, user_key))


def surroundings_of(context: EngineContext, user: str) -> Surroundings:
    return Surroundings(context.public_near, context.listed_near(user))


def _built(context: EngineContext, inputs: _Inputs) -> UserTimeline:
    surroundings = surroundings_of(context, inputs.user)
    found = build_timeline(inputs.stops, inputs.edits, inputs.claims, surroundings)
    return with_lasting_ids(found, inputs.areas)


def _stand_ins(found: UserTimeline) -> dict[int, Place]:
    unplaced = dict.fromkeys(visit.area for visit in found.visits if visit.place is None)
    return {label: found.stand_in(label) for label in unplaced}


def _listed_ids(found: UserTimeline) -> set[str]:
    return {place.id for area in found.areas for place in area.places}


def plans_for(
    context: EngineContext, by_user: Mapping[int, tuple[UserTimeline, list[StoredArea]]]
) -> dict[int, Plan]:
    """Compare the timelines before taking the write lock, unless a place has no key yet."""
    stand_ins = {key: _stand_ins(found) for key, (found, _) in by_user.items()}
    ids = {
        key: _listed_ids(found) | {place.id for place in stand_ins[key].values()}
        for key, (found, _) in by_user.items()
    }
    with context.database.read() as connection:
        keys = places.keys(connection, list(set[str]().union(*ids.values())))
        rows = visits.derived_rows(connection, list(by_user))
    plans = {}
    for key, (found, old_areas) in by_user.items():
        own, change = {x: keys[x] for x in ids[key] if x in keys}, None
        if len(own) == len(ids[key]):
            change = _replacement(found, stand_ins[key], own, rows[key])
        plans[key] = Plan(found, old_areas, rows[key], own, change)
    return plans


def _replacement(
    found: UserTimeline,
    stand_ins: dict[int, Place],
    keys: dict[str, int],
    old_rows: dict[DerivedVisit, tuple[int, int]],
) -> visits.Replacement:
    rows = [
        DerivedVisit(
            keys[(place or stand_ins[area]).id],
            start_s,
            offset_s,
            end_s if end_s > start_s else None,
            evidence,
        )
        for start_s, end_s, offset_s, area, place, evidence, _ in found.visits
    ]
    return visits.replacement(old_rows, rows)


def store_timelines(connection: Connection, plans: Mapping[int, Plan], as_of: int) -> set[int]:
    """Returns whose were stored: not one with a place that has left the catalogue meanwhile.

    `as_of` is the revision at which the catalogue was read.
    """
    ids = {key: _listed_ids(plan.found) for key, plan in plans.items()}
    keys = places.keys(connection, list(set[str]().union(*ids.values())))
    plans = {key: plan for key, plan in plans.items() if ids[key] <= keys.keys()}
    stand_ins = {key: _stand_ins(plan.found) for key, plan in plans.items()}
    owners = {place: key for key, own in stand_ins.items() for place in own.values()}
    keys |= places.put_stand_ins(connection, owners)
    changes = {
        key: plan.change
        if plan.change and plan.keys.items() <= keys.items()
        else _replacement(plan.found, stand_ins[key], keys, plan.old_rows)
        for key, plan in plans.items()
    }
    visits.replace_derived(connection, changes)
    areas.replace(connection, {k: (x.old_areas, x.found.stored_areas()) for k, x in plans.items()})
    labels = {key: _labels(plan.found, stand_ins[key], keys) for key, plan in plans.items()}
    areas.set_labels(connection, labels)
    _follow_feedback(connection, plans, keys)
    for key, plan in plans.items():
        used = {keys[x] for x in ids[key]} | {keys[x.id] for x in stand_ins[key].values()}
        if unused := {row.place_key for row in plan.old_rows} - used:
            places.remove_unused(connection, key, unused)
    if places.public_changed_since(connection, as_of):
        pending.add_regrouping(connection, plans)  # it may concern a new area
    users.changed(connection, list(plans))
    return set(plans)


def _labels(
    found: UserTimeline, stand_ins: dict[int, Place], keys: dict[str, int]
) -> dict[int, Label]:
    labels = {}
    for label, area in enumerate(found.areas):
        own = [stand_ins[label]] if label in stand_ins else []
        for place in [*area.places, *own] if area.hidden else area.named_places:
            name = area.name if place in area.named_places else None
            labels[keys[place.id]] = Label(name, area.hidden)
    for place in (place for area in found.areas for place in area.workplaces):
        labels[keys[place.id]] = labels.get(keys[place.id], Label(None, False))._replace(
            is_base=True
        )
    return labels


def _follow_feedback(
    connection: Connection, plans: Mapping[int, Plan], keys: dict[str, int]
) -> None:
    """What a user said of a stop of their own is about whichever place that stop now has."""
    for user_key, own in copies.with_feedback(connection, list(plans)).items():
        successors = Successors(plans[user_key].found)
        found = {x.stored.key: successors.of(x.stored.place.id, x.told) for x in own}
        copies.set_visited(
            connection, user_key, {k: keys[x.id] if x else None for k, x in found.items()}
        )
