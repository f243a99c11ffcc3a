"""How much is stored."""

from sqlalchemy import Connection, func, select

from nextstop.store.schema import (
    devices,
    edits,
    erasures,
    fix_blocks,
    pending_changes,
    places,
    recorded_visits,
    stays,
    users,
    visits,
)


def counts(connection: Connection) -> dict[str, int]:
    rows = {
        table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
        for table in (users, places, visits)
    }
    return {**rows, "fixes": int(connection.scalar(select(func.sum(fix_blocks.c.fixes))) or 0)}


def brought(connection: Connection) -> dict[str, int]:
    """How much there is that cannot be derived again."""
    listed = [
        select(func.count()).select_from(table).where(table.c.sources.is_not(None))
        for table in (places, visits, recorded_visits, edits)
    ]
    listed_places, check_ins, recorded, made = (connection.scalar(x) or 0 for x in listed)
    fixes = counts(connection)["fixes"]
    return {
        "places": listed_places,
        "check_ins": check_ins + recorded,
        "fixes": fixes,
        "edits": made,
    }


def fixes_and_kept_stays(connection: Connection, user_key: int) -> tuple[int, int]:
    fixes = select(func.sum(fix_blocks.c.fixes)).where(fix_blocks.c.user_key == user_key)
    kept = select(func.count()).select_from(stays.join(devices))
    kept = kept.where(devices.c.user_key == user_key, stays.c.kept)
    return int(connection.scalar(fixes) or 0), connection.scalar(kept) or 0


def catalogue(connection: Connection) -> dict[str, int]:
    """How many places are public, and how many of those say each thing."""
    public = ~places.c.private
    conditions = {
        "public": public,
        "named": public & (places.c.name != ""),
        "with_category": public & (places.c.category != ""),
        "with_hours": public & (places.c.opening_hours != ""),
        "closed": public & places.c.closed,
    }
    found = connection.execute(select(*(func.count().filter(x) for x in conditions.values())))
    return dict(zip(conditions, found.one(), strict=True))


def backlog(connection: Connection) -> dict[str, int]:
    waiting = select(func.count(pending_changes.c.user_key.distinct()))
    return {
        "users_to_mine": connection.execute(waiting).scalar_one(),
        "erasures": connection.execute(select(func.count()).select_from(erasures)).scalar_one(),
    }
