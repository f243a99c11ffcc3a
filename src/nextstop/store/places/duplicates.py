"""Finds the places of a file that are stored already, or listed twice, under other ids."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection

from nextstop.core.places.identity import SAME_ADDRESS_M, Description, NameIndex, best_match, match
from nextstop.core.places.kinds import is_residential
from nextstop.core.places.listings import Listing, Origin
from nextstop.core.places.tags import tags_as_json
from nextstop.core.places.twins import is_barred
from nextstop.store import schema
from nextstop.store.places import places, private_marks, vetting
from nextstop.store.places.nearby import keys_near

COLUMNS = (
    "id",
    "name",
    "names",
    "lat",
    "lon",
    "category",
    "address",
    "outline",
    "private",
    "closed",
    "tags",
)
Columns = Mapping[str, Sequence[Any]]  # `COLUMNS`, with `names` and `tags` as JSON
LARGE_M = 2000  # how far from a large place's pin another file's point on it is looked for
_FEW_NAMES = 500
_BLOCK = 20_000


class _Target(NamedTuple):
    """A place that another may be merged into."""

    told: Description
    private: bool
    closed: bool
    is_barred: bool  # it is closed because it is not for the public
    is_in_file: bool


def same_places(connection: Connection, offered: Columns, origin: Origin) -> dict[str, str]:
    """For new ids, the id of a stored place, or of one in the same catalogue, that is the same."""
    known = _taken(connection, offered["id"])
    rows = [i for i in _named(offered, known) if _may_merge(offered, i, origin)]
    stored = list(_stored_near(connection, offered, rows, set(known.values())))
    if not stored and origin == "log":
        return {}
    index, among_stored, in_file = NameIndex(described(offered, rows)), _lists(), _lists()
    for i, j in index.pairs(NameIndex(x.told for x in stored)):
        among_stored[i].append(j)
    for i, j in index.pairs(index) if origin != "log" else ():
        in_file[i].append(j)

    same_as, open_here, kept = dict[str, str](), set[str](), dict[int, _Target]()
    # Open ones first, so that a closed duplicate cannot close a place that the file has as open.
    for i in sorted({*among_stored, *in_file}, key=lambda i: (bool(offered["closed"][rows[i]]), i)):
        told = (new := _target(offered, rows[i])).told
        others = [
            *(stored[j] for j in among_stored[i]),
            *(kept[j] for j in in_file[i] if j in kept),
        ]
        others = [
            x
            for x in others
            if not (x.private and new.private)
            and (_agree(x, new) or not (x.is_in_file or x.told.ids[0] in open_here))
        ]
        if (best := best_match(told, (x.told for x in others))) is None:
            kept[i] = new
        else:
            same_as[told.ids[0]] = others[best].told.ids[0]
            open_here.update(() if new.closed else others[best].told.ids[:1])
    return same_as


def of_private_places(connection: Connection, offered: Columns) -> set[str]:
    """The new ids that describe a private place, for when they are not to be merged into it."""
    if not private_marks.exist(connection):
        return set()
    rows = _named(offered, _taken(connection, offered["id"]))
    found = _stored_near(connection, offered, rows, set(), only_private=True)
    if not (stored := [x.told for x in found if x.private]):
        return set()
    new = list(described(offered, rows))
    pairs = NameIndex(new).pairs(NameIndex(stored))
    return {new[i].ids[0] for i, j in pairs if match(new[i], stored[j])}


def columns_of(listings: Collection[Listing]) -> Columns:
    columns = {name: [x.values.get(name) for x in listings] for name in COLUMNS}
    names = [x and json.dumps(x) for x in columns["names"]]
    tags = list(map(tags_as_json, columns["tags"]))
    return columns | {"id": [x.id for x in listings], "names": names, "tags": tags}


def twins_in(offered: Columns) -> list[list[int]]:
    """The rows of each place that the file lists more than once, whatever is stored."""
    index, groups = NameIndex(described(offered, range(len(offered["id"])))), _lists()
    firsts: dict[int, int] = {}
    for i, j in index.pairs(index):
        if j < i and i not in firsts and j not in firsts:
            new, old = _target(offered, i), _target(offered, j)
            if _agree(old, new) and match(old.told, new.told):
                firsts[i] = j
                groups[j].append(i)
    return [[first, *others] for first, others in groups.items()]


def _target(offered: Columns, row: int) -> _Target:
    (told,), closed = described(offered, [row]), bool(offered["closed"][row])
    barred = closed and is_barred(json.loads(offered["tags"][row] or "{}"))
    return _Target(told, bool(offered["private"][row]), closed, barred, True)


def _agree(a: _Target, b: _Target) -> bool:
    """Mappers put `access` on a point or on its grounds, and mean both."""
    is_point_and_area = a.told.ids[0].startswith("node/") != b.told.ids[0].startswith("node/")
    return a.closed == b.closed or (is_point_and_area and (a.is_barred or b.is_barred))


def _lists() -> dict[int, list[int]]:
    return defaultdict(list)


def _taken(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """Not an id that a user's own place has from their file, since that place gives it up."""
    keys = places.keys(connection, ids)
    shared = set(places.shared_among(connection, list(keys.values())))
    return {x: key for x, key in keys.items() if key in shared or places.is_made_up(x)}


def _named(offered: Columns, known: Mapping[str, int]) -> list[int]:
    rows = enumerate(zip(offered["id"], offered["name"], offered["names"], strict=True))
    return [i for i, (its_id, name, names) in rows if (name or names) and its_id not in known]


def _may_merge(offered: Columns, row: int, origin: Origin) -> bool:
    """Someone's own place is no other place."""
    is_personal = origin == "log" or is_residential(offered["category"][row])
    may_be_a_home = origin == "log" and _is_doubtful(offered["category"][row])
    return not (may_be_a_home or (offered["private"][row] and is_personal))


def _is_doubtful(category: str | None) -> bool:
    return bool(category) and vetting.is_needed(category)


def described(offered: Columns, rows: Sequence[int]) -> Iterator[Description]:
    ids, name, names, lat, lon, category, address, outline = (offered[x] for x in COLUMNS[:8])
    for i in rows:
        known_as = (name[i], *json.loads(names[i]).values()) if names[i] else (name[i],)
        named, at = tuple(filter(None, known_as)), ((lat[i], lon[i]),)
        yield Description((ids[i],), named, at, category[i], address[i], outline=outline[i])


def _stored_near(
    connection: Connection,
    offered: Columns,
    rows: Sequence[int],
    in_file: set[int],
    only_private: bool = False,
) -> Iterator[_Target]:
    table = schema.places
    where = [places.IS_SHARED, table.c.name.is_not(None), *[table.c.private] * only_private]

    def near(own: Sequence[int], radius_m: float, *more: ColumnElement[bool]) -> list[int]:
        lat, lon = ([offered[x][i] for i in own] for x in ("lat", "lon"))
        return keys_near(connection, table, lat, lon, radius_m, *where, *more)

    def namesakes(own: Sequence[int], *more: ColumnElement[bool]) -> list[int]:
        """So that a small file does not read half a town."""
        names = [x for told in described(offered, own[: _FEW_NAMES + 1]) for x in told.names]
        is_named = [table.c.name.in_(names)] * (len(names) <= _FEW_NAMES)
        return near(own, LARGE_M, *more, *is_named)

    large = namesakes(rows, table.c.outline.is_not(None))
    on_large = namesakes([i for i in rows if offered["outline"][i]])
    keys = sorted({*near(rows, SAME_ADDRESS_M), *large, *on_large})
    for start in range(0, len(keys), _BLOCK):
        block = places.described(connection, keys[start : start + _BLOCK])
        marked = private_marks.among(connection, (x.place.id for x, _ in block if x.place.private))
        unproven = [x.key for x, _ in block if x.place.private]
        vetted, lived_at = (f(connection, unproven) for f in (vetting.among, vetting.lived_at))
        for stored, told in block:
            place = stored.place
            # A flat may have the name of its building, and so of the café downstairs.
            if stored.key in lived_at or (stored.key in vetted and place.category):
                continue
            flags = place.closed, is_barred(place.tags), stored.key in in_file
            yield _Target(told, place.id in marked, *flags)
