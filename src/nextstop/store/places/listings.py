"""What sources have said of places, and the language of their names.

Most places have one listing, which their own row holds. Only the others have rows here.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from nextstop.core.places.listings import Listing
from nextstop.store import sources
from nextstop.store.schema import place_listings, places, state
from nextstop.store.sql.bulk import where_in
from nextstop.store.sql.prepared import PreparedIn

_ALIASES = select(place_listings.c.id, place_listings.c.place_key).distinct()
_WITH_IDS = PreparedIn(_ALIASES, place_listings.c.id)


def of_places(connection: Connection, place_keys: Sequence[int]) -> dict[int, list[Listing]]:
    found = defaultdict(list)
    query = select(place_listings).order_by(place_listings.c.number)
    for row in where_in(connection, query, place_listings.c.place_key, place_keys):
        its = frozenset(sources.listed(row.sources))
        found[row.place_key].append(Listing(row.id, row.origin, row.stated, False, its))
    return dict(found)


def replace(connection: Connection, by_place: Mapping[int, Sequence[Listing]]) -> None:
    if by_place:
        query = delete(place_listings).where(place_listings.c.place_key == bindparam("which"))
        connection.execute(query, [{"which": key} for key in by_place])
    rows = [
        (key, number, x.id, x.origin, x.values, sources.text_of(x.sources))
        for key, own in by_place.items()
        for number, x in enumerate(own)
    ]
    if rows:
        names = place_listings.c.keys()
        connection.execute(insert(place_listings), [dict(zip(names, x, strict=True)) for x in rows])


def places_of_source(connection: Connection, source: str) -> list[int]:
    query = select(place_listings.c.place_key).where(sources.has(place_listings, source))
    return list(connection.scalars(query.distinct()))


def place_keys(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """For ids under which a second catalogue lists a place."""
    return dict(_WITH_IDS.rows(connection, ids))


def aliases_since(connection: Connection, revision: int) -> list[tuple[str, int]]:
    """The further ids of the places that have changed, each with the place's key."""
    changed = select(places.c.key).where(places.c.revision > revision)
    query = _ALIASES.join(places).where(
        place_listings.c.place_key.in_(changed), place_listings.c.id != places.c.id
    )
    return [(row[0], row[1]) for row in connection.execute(query)]


def language(connection: Connection) -> str | None:
    found: str | None = connection.scalar(select(state.c.language))
    return found


def set_language(connection: Connection, code: str | None) -> None:
    connection.execute(update(state).values(language=code))
