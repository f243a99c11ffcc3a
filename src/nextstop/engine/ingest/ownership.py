"""Makes the places in one person's data theirs, so that they neither change nor reach another's."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nextstop.core.geo import apart_m
from nextstop.core.history.timeline import SPOT_PREFIX, STAND_IN_PREFIX, StoredPlace
from nextstop.core.places.identity import SAME_ID_M, describe, describe_own, is_new_tenant, match
from nextstop.core.places.listings import in_language, local_name
from nextstop.core.records.places import Place
from nextstop.formats.batch import VARIANT_MARK
from nextstop.mining.timeline.place_matching import position
from nextstop.store.accounts import users
from nextstop.store.places import listings, places, tenants
from nextstop.store.sql.database import Connection

_STAND_IN = re.compile(f"{STAND_IN_PREFIX}[0-9a-f]{{12}}")


def own_places(
    connection: Connection, user: str, offered: Sequence[Place], by_operator: bool
) -> tuple[dict[str, StoredPlace], int]:
    """The stored place for each id in a user's file, and how many are new.

    An id that the catalogue has at that position means the catalogue's place. Any other place is
    stored as theirs just as the file tells it, and never changed, so the order of files cannot
    matter. It keeps its id only if the operator brings it and nothing else has that id.
    """
    user_key = users.ensure(connection, [user])[user]
    choices = {place.id: _choices(user, place) for place in offered}
    stored = places.find(connection, [x for _, ids in choices.values() for x in ids])
    visible = places.usable(
        connection, [place.id for place, _ in choices.values()], user, by_operator
    )
    chosen, new = {}, {}
    for file_id, (place, ids) in choices.items():
        own = (stored[x] for x in ids if x in stored and stored[x].user_key == user_key)
        shared = stored.get(place.id)
        if same := next((x for x in own if _tells_no_more(place, x.place)), None):
            chosen[file_id] = same.place.id
        elif (
            shared
            and shared.user_key is None
            and (not shared.place.private or by_operator or visible.get(place.id) == shared)
            and apart_m(position(place), position(shared.place)) <= SAME_ID_M
            and match(describe_own(place), describe(shared.place)._replace(ids=(place.id,)))
        ):
            chosen[file_id] = place.id
        else:
            allowed = ids if by_operator or len(ids) == 1 else ids[1:]
            chosen[file_id] = free = next(
                (x for x in allowed if x not in stored and x not in new), ids[-1]
            )
            new[free] = replace(place, id=free, private=True), place.id
    added = places.put_owned(connection, user_key, new.values())
    stored |= places.find(connection, list(new))
    return {file_id: stored[place_id] for file_id, place_id in chosen.items()}, added


def update_fetched(connection: Connection, user: str, offered: Sequence[Place]) -> None:
    """Bring the user's copies of a map's places up to date, so that none is listed twice."""
    language, changed = listings.language(connection), []
    newer = {places.own_id(user, place.id): in_language(place, language) for place in offered}
    for its_id, old in places.find(connection, list(newer)).items():
        new = replace(newer[its_id], id=its_id, private=True)
        if old.user_key is None or old.place == new:
            continue
        if is_new_tenant(describe(old.place), describe(new)):
            tenants.close_own(connection, old)
        else:
            changed.append((old.key, new))
    places.update_all(connection, changed)


def pinned(connection: Connection, user: str, stored: StoredPlace) -> StoredPlace:
    """The place that evidence or an edit should name when the user chooses this one."""
    if stored.user_key is None or not _STAND_IN.fullmatch(stored.place.id):
        return stored
    return own_places(connection, user, [stored.place], False)[0][stored.place.id]


def is_stand_in(place_id: str) -> bool:
    return bool(_STAND_IN.fullmatch(place_id))


def _choices(user: str, place: Place) -> tuple[Place, list[str]]:
    """The place as it would be stored, and the ids that it may have, the plainest first."""
    if is_stand_in(place.id) or place.id.startswith(SPOT_PREFIX):
        # A stand-in follows the timeline, so the timeline cannot rest on it.
        at = round(place.lat, 4), round(place.lon, 4)
        spot_id = SPOT_PREFIX + places.own_id(user, *at).removeprefix("own:")
        return Place(spot_id, *at, place.zone, True), [spot_id]
    place = replace(place, id=place.id.partition(VARIANT_MARK)[0])
    told = place.lat, place.lon, *_naming(place)
    return place, [place.id, places.own_id(user, place.id), places.own_id(user, place.id, *told)]


def _naming(place: Place) -> tuple[str | None, str | None]:
    return local_name(place), place.category


def _tells_no_more(offered: Place, stored: Place) -> bool:
    is_same = all(x in (None, y) for x, y in zip(_naming(offered), _naming(stored), strict=True))
    return is_same and position(offered) == position(stored)
