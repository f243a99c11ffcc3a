"""A user's timeline as it is stored: their visits, areas, stand-ins and labels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nextstop.core.history.histories import History
from nextstop.core.history.timeline import STOP, Evidence, StoredArea
from nextstop.core.records.places import Place
from nextstop.engine.context import EngineContext
from nextstop.mining import pipeline
from nextstop.mining.timeline import Successors, Surroundings, UserTimeline
from nextstop.store.accounts import users
from nextstop.store.history import areas, histories, pending, visits
from nextstop.store.history.areas import Label
from nextstop.store.history.visits import DerivedVisit
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection, Database


class Plan(NamedTuple):
    """A timeline to store, and what it replaces."""

    found: UserTimeline
    old_areas: list[StoredArea]
    old_rows: dict[DerivedVisit, tuple[int, int]]
    keys: dict[str, int]  # of its places, as far as they had keys
    change: visits.Replacement | None  # if they all had


def timeline_of(context: EngineContext, user_key: int) -> UserTimeline:
    """The stored timeline, with its areas. The user should have been mined."""
    while True:
        with context.database.read() as connection:
            [history] = histories.read(connection, {user_key: []}, pipeline.STOPS_ALONE)
            if not history.is_derived:
                history = _with_check_ins_as_stops(connection, history)
        found = pipeline.timeline_of(history, surroundings_of(context, history.user))
        if set(found.stored_areas()) == set(history.areas):
            return found
        # Areas of check-ins get their ids when first asked for, which keeps imports quick.
        with context.database.write() as connection:
            if users.next_generation(connection, user_key, history.generation):
                areas.replace(connection, {user_key: (history.areas, found.stored_areas())})
                return found


def _with_check_ins_as_stops(connection: Connection, history: History) -> History:
    rows = [
        (v.time_s, v.time_s, v.place.lat, v.place.lon, 0, v.place_key, 0, Evidence.CHECK_IN)
        for v in visits.of_user(connection, history.user_key)
    ]
    claims = places.with_keys(connection, {row[5] for row in rows})
    return history._replace(blocks={0: np.array(rows, STOP)}, claims=claims)


def surroundings_of(context: EngineContext, user: str) -> Surroundings:
    return Surroundings(context.public_near, context.listed_near(user))


def _stand_ins(found: UserTimeline) -> dict[int, Place]:
    unplaced = dict.fromkeys(visit.area for visit in found.visits if visit.place is None)
    return {label: found.stand_in(label) for label in unplaced}


def _listed_ids(found: UserTimeline) -> set[str]:
    return {place.id for area in found.areas for place in area.places}


def plans_for(
    database: Database, by_user: Mapping[int, tuple[UserTimeline, list[StoredArea]]]
) -> dict[int, Plan]:
    """Compare the timelines before taking the write lock, unless a place has no key yet."""
    stand_ins = {key: _stand_ins(found) for key, (found, _) in by_user.items()}
    ids = {
        key: _listed_ids(found) | {place.id for place in stand_ins[key].values()}
        for key, (found, _) in by_user.items()
    }
    with database.read() as connection:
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
