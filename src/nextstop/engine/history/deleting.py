"""Deleting a span of a user's history: planned with no lock held, and stored in one write."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import apart_m, distance_m
from nextstop.core.history.histories import History
from nextstop.core.history.timeline import EditRow, StoredPlace
from nextstop.core.places.identity import SAME_ID_M
from nextstop.core.records.history import REMNANTS
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.engine.context import EngineContext
from nextstop.engine.history import deriving, evidence, mining
from nextstop.engine.history.mining_parts import held_fixes
from nextstop.mining import deletion
from nextstop.mining.pipeline import WHOLE, followed, stops_of, timeline_of
from nextstop.mining.stays.detection import MAX_SILENCE_MS
from nextstop.mining.timeline import (
    Span,
    cut_out,
    deleted_spans,
    outside,
    overlap,
    stops_meant,
    without_span,
)
from nextstop.mining.timeline.place_matching import position
from nextstop.mining.timeline.spans import SAME_VAGUE_STOP_M
from nextstop.store import sources
from nextstop.store.accounts import pushes, users
from nextstop.store.guide import events, feedback
from nextstop.store.history import (
    delayed_visits,
    edits,
    fixes,
    histories,
    legs,
    pending,
    recorded,
    stays,
)
from nextstop.store.history.edits import StoredEdit
from nextstop.store.history.origins import Origins
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection

_OF_VISITS = "deleted_visit", "deleted_check_in", "corrected_visit", "corrected_mode"
_NEW = 0  # the key of an edit that is yet to be stored


class _Plan(NamedTuple):
    generation: int
    old_edits: list[StoredEdit]
    new_edits: list[StoredEdit]
    left_empty: set[str]  # the ids of the places whose visits all lie in the span


def delete_span(context: EngineContext, user: str, span: Span, is_own_token: bool) -> None:
    """Remove all evidence in the span, and keep imports from it."""
    while True:
        with context.database.write() as connection:
            if (key := users.key_of(connection, user)) is None:
                return
            if is_own_token:
                delayed_visits.begin(connection, key)
            users.derive(connection, [key])
        mining.mine(context, key)
        if (plan := _planned(context, key, span)) is None:
            continue
        with context.database.write() as connection:
            is_current = edits.of_user(connection, key) == plan.old_edits
            if is_current and users.next_generation(connection, key, plan.generation):
                delayed = {} if is_own_token else delayed_visits.before_change(connection, [key])
                _store_edits(connection, key, plan)
                _drop_feedback(connection, key, plan.left_empty)
                events.remove_span(connection, key, *span)
                pushes.remove(connection, key, *span)
                _cut_evidence(connection, key, span)
                places.remove_unused(connection, key)
                break
    mining.mine_due(context, user)
    mining.count_at_once(context, delayed)


def _planned(context: EngineContext, key: int, span: Span) -> _Plan | None:
    """None if the user was erased meanwhile."""
    with context.database.read() as connection:
        if not (found := histories.read(connection, pending.of_users(connection, [key]), WHOLE)):
            return None
        said = edits.of_user(connection, key)
        # Both timelines must rest on the same fixes, whatever a tracker sends meanwhile.
        held = held_fixes(connection, deletion.with_change(found[0], span))
    surroundings = deriving.surroundings_of(context, found[0].user)
    before = followed(found[0], held)[0]
    stops, shown = stops_of(before), timeline_of(before, surroundings)
    with context.database.read() as connection:
        radius_m = None if _has_moved(connection, key, stops, span) else 0
        visited = places.find(connection, list({x.place.id for x in shown.visits if x.place}))

    left = [part for x in said for part in _cut_edit(x, stops, before.claims, span)]
    left.sort(key=lambda x: (x.edit.made_s, x.key == _NEW))  # as they will be read
    mark = EditRow("deleted_history", 0, *span, radius_m=radius_m)
    after = _without(before, span)._replace(
        edits=[*(x.edit for x in left), mark], areas=shown.stored_areas()
    )
    after = followed(deletion.with_change(after, span), held)[0]
    remnants = deletion.remnants_of(span, before, shown, after, visited, surroundings)

    left = [x._replace(edit=e) for x in left if (e := remnants.names.get(x.edit, x.edit))]
    claims = before.claims | {x.key: x for x in visited.values()}
    with context.database.read() as connection:
        added = [
            (edit, _sources_of(connection, key, edit, stops, said, claims, span))
            for edit in remnants.added
        ]
    # What has yet to happen is not history, and a tracker must be free to report it.
    now_s = int(time.time())
    past = span[0], min(span[1], now_s + 1)
    if outside(past, deleted_spans(before.edits)):
        added.append((replace(mark, end_s=past[1]), sources.text_of([sources.DIRECT])))
    made_s = max([now_s, *(x.edit.made_s for x in said)])
    left += [StoredEdit(_NEW, replace(edit, made_s=made_s), text, "") for edit, text in added]
    visited_at = [((x.place or shown.stand_in(x.area)).id, x) for x in shown.visits]
    elsewhen = {
        its_id
        for its_id, x in visited_at
        if x.start_s < span[0] or max(x.end_s, x.start_s + 1) > span[1]
    }
    return _Plan(before.generation, said, left, {its_id for its_id, _ in visited_at} - elsewhen)


def _cut_edit(
    stored: StoredEdit, stops: np.ndarray, claims: Mapping[int, StoredPlace], span: Span
) -> Iterator[StoredEdit]:
    """An edit goes on holding for whatever is left of its visit, even where that has grown."""
    edit = stored.edit
    own = edit.start_s or 0, edit.end_s or 0
    can_grow = edit.kind in ("deleted_visit", "corrected_visit")
    if can_grow and len(meant := stops[stops_meant(edit, stops, claims)]):
        own = min(own[0], int(meant["start_s"][0])), max(own[1], int(meant["end_s"][-1]))
        if edit.lat is None:
            edit = replace(edit, lat=float(meant["lat"][0]), lon=float(meant["lon"][0]))
    is_cut = span[0] <= own[0] < span[1] or overlap(own, span) > 0
    if not is_cut or edit.kind not in (*_OF_VISITS, *REMNANTS):
        yield stored
        return
    for key, (start_s, end_s) in zip((stored.key, _NEW), outside(own, [span]), strict=False):
        yield stored._replace(key=key, edit=replace(edit, start_s=start_s, end_s=end_s))


def _has_moved(connection: Connection, user_key: int, stops: np.ndarray, span: Span) -> bool:
    """Whether a fix in the span lies away from the last stay before it."""
    before = stops[stops["start_s"] < span[0]][-1:]
    for part, _ in fixes.chunks(connection, user_key, span[0] * 1000, span[1] * 1000):
        away_m = distance_m(
            part["lat"][:, None], part["lon"][:, None], before["lat"], before["lon"]
        )
        if len(part) and (not len(before) or away_m.max() > VAGUE_RADIUS_M):
            return True
    return False


def _sources_of(
    connection: Connection,
    user_key: int,
    edit: EditRow,
    stops: np.ndarray,
    said: Sequence[StoredEdit],
    claims: Mapping[int, StoredPlace],
    span: Span,
) -> str:
    """What a remnant rested on, so that undoing an import still reaches it."""

    def naming(key: int, during: Span) -> list[str | None]:
        told = recorded.of_user(connection, user_key, *during).items()
        named = [(visit.place_key, text) for visit, text in told] + [
            (x.edit.place_key, x.sources)
            for x in said
            if x.edit.kind in ("corrected_visit", *REMNANTS)
            and overlap((x.edit.start_s or 0, x.edit.end_s or 0), during) >= 0
        ]
        at = position(claims[key].place)
        near = [
            (other, text)
            for other, text in named
            if other in claims and apart_m(at, position(claims[other or 0].place)) <= SAME_ID_M
        ]
        return [text for other, text in near if other == key] or [text for _, text in near]

    if edit.start_s is None or edit.end_s is None:  # a hidden spot
        return sources.text_of([sources.DIRECT])
    touched = stops[(stops["start_s"] <= edit.end_s) & (stops["end_s"] >= edit.start_s)]
    whole = int(touched["start_s"].min(initial=edit.start_s))
    during = whole, int(touched["end_s"].max(initial=edit.end_s))
    texts = edit.place_key and (naming(edit.place_key, during) or naming(edit.place_key, span))
    found = [source for text in texts or [] for source in sources.listed(text)]
    found = found or list(_sources_of_fixes(connection, user_key, edit, during))
    return sources.text_of(found or [sources.DIRECT])


def _sources_of_fixes(
    connection: Connection, user_key: int, edit: EditRow, during: Span
) -> Iterator[str]:
    ends_ms, origins = (during[0] * 1000, during[1] * 1000 + 1000), Origins(connection, user_key)
    for part, numbers in fixes.chunks(connection, user_key, *ends_ms):
        away_m = distance_m(edit.lat or 0, edit.lon or 0, part["lat"], part["lon"])
        for number in np.unique(numbers[away_m <= SAME_VAGUE_STOP_M]).tolist():
            yield from (source for source, _ in origins.claims[number])
    for device_key in fixes.devices_of(connection, user_key):
        for text in stays.kept(connection, device_key, *ends_ms)[1]:
            yield from sources.listed(text)


def _without(history: History, span: Span) -> History:
    """As `_cut_evidence` will leave it. The deleted span itself hides the fixes."""
    devices = {k: x._replace(kept=_kept_without(x.kept, span)) for k, x in history.devices.items()}
    return history._replace(
        devices=devices, recorded=sorted(set(cut_out(history.recorded, [span])))
    )


def _kept_without(kept: np.ndarray, span: Span) -> np.ndarray:
    """A stay also notes the fixes on either side of it, which may lie in the span."""
    start_ms, end_ms = span[0] * 1000, span[1] * 1000
    left = without_span(kept, start_ms, end_ms)
    came_through = (left["start_ms"] >= end_ms) & (left["before_ms"] < end_ms)
    came_through &= left["start_ms"] - end_ms < MAX_SILENCE_MS
    came_through &= (left["before_ms"] > 0) | (left["start_ms"] == end_ms)
    left["before_ms"][came_through] = left["detour_m"][came_through] = 0
    left["after_ms"][(left["end_ms"] <= start_ms) & (left["after_ms"] >= start_ms)] = 0
    return left


def _store_edits(connection: Connection, user_key: int, plan: _Plan) -> None:
    left = {stored.key: stored.edit for stored in plan.new_edits}
    for stored in plan.old_edits:
        if stored.key not in left:
            edits.remove(connection, user_key, [stored])
        elif left[stored.key] != stored.edit:
            edits.amend(connection, user_key, stored, left[stored.key])
    for stored in plan.new_edits:
        if stored.key == _NEW:
            edits.add(connection, user_key, stored.edit, stored.sources)


def _drop_feedback(connection: Connection, user_key: int, left_empty: set[str]) -> None:
    """Feedback that only a stop carries would go on telling of where the user was."""
    emptied, todays = (
        places.keys(connection, list(left_empty)).values(),
        copies.todays(connection, user_key),
    )
    own = copies.with_feedback(connection, [user_key]).get(user_key, [])
    keys = [
        x.stored.key
        for x in own
        if x.told.is_rough and todays.get(x.stored.key, x.stored.key) in emptied
    ]
    feedback.remove(connection, user_key, feedback.of_user(connection, user_key, keys))


def _cut_evidence(connection: Connection, user_key: int, span: Span) -> None:
    fixes.remove(connection, user_key, span[0] * 1000, span[1] * 1000)
    around_ms = span[0] * 1000 - MAX_SILENCE_MS, span[1] * 1000 + MAX_SILENCE_MS
    for device_key in fixes.devices_of(connection, user_key):
        kept, texts = stays.kept(connection, device_key, *around_ms)
        left = [
            (piece, text)
            for i, text in enumerate(texts)
            for piece in _kept_without(kept[i : i + 1], span).tolist()
        ]
        stays.remove_kept(connection, user_key, device_key, *around_ms)
        stays.add_kept(connection, user_key, device_key, left)
    for visit, text in recorded.of_user(connection, user_key, *span).items():
        if (parts := cut_out([visit], [span])) != [visit]:
            recorded.replace(connection, user_key, visit, parts, text)
            pending.add_evidence(connection, user_key, [visit[:2]])
    _cut_legs(connection, user_key, span)


def _cut_legs(connection: Connection, user_key: int, span: Span) -> None:
    later = legs.of_user(connection, user_key, span[0])
    if cut := [x.end_s for x in later if (x.trip_s or x.start_s) < span[1]]:
        legs.remove(connection, user_key, span[0], max(cut))
        parts = (
            (part, text)
            for leg, text in later.items()
            if leg.start_s < max(cut)
            for part in evidence.legs_outside(leg, [span])
        )
        legs.add(connection, user_key, parts)
