"""Stores as plain rows, to compare them and to make old ones. For benchmarks and tests."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from sqlalchemy import MetaData, select

from nextstop.engine.history.recording import store_fixes
from nextstop.operations.caller import OPERATOR
from nextstop.store.migrate import upgrade
from nextstop.store.sql.database import Database
from nextstop.store.sql.dump import continue_keys

Rows = dict[str, list[dict]]  # by table
# Columns that an upgrade works out afresh, or turns into edits.
_DERIVED = {
    "users": ("revision", "pruned", "mine_from_ms"),
    "places": ("revision",),
    "visits": ("place_key", "mined"),
    "areas": ("lat", "lon", "name", "hidden"),
}


def database_of(home: Path, database_url: str | None) -> closing[Database]:
    home.mkdir(exist_ok=True)
    return closing(Database(database_url or home / "nextstop.db"))


def rows_in(home: Path, database_url: str | None = None) -> Rows:
    """Everything, as it is: nothing is migrated. A SQLite file must pass its own checks."""
    found = MetaData()
    with database_of(home, database_url) as database, database.read() as connection:
        if database.is_sqlite:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert not connection.exec_driver_sql("PRAGMA foreign_key_check").all()
        found.reflect(connection)
        return {
            name: sorted((row._asdict() for row in connection.execute(select(table))), key=repr)
            for name, table in found.tables.items()
        }


def write_old(home: Path, database_url: str | None, version: str, rows: Rows) -> None:
    """Make a store of that schema, with as much of the rows as it has room for."""
    old = MetaData()
    with database_of(home, database_url) as database, database.exclusive() as connection:
        upgrade(connection, version)
        old.reflect(connection)
        for table in old.sorted_tables:
            if table.name != "alembic_version" and rows.get(table.name):
                connection.execute(table.delete())
                kept = [{c.name: row[c.name] for c in table.c} for row in rows[table.name]]
                connection.execute(table.insert(), kept)
                continue_keys(connection, table, 0)


def keeps(new: Rows, old: Rows) -> bool:
    """Whether a migrated store has the old one's rows, in the columns that last.

    Each edit must be there too. Deriving the timeline may add areas and their stand-ins.
    """
    visits = [row | {"key": row["first_key"] or row["key"]} for row in new["visits"]]
    new = new | {"dismissals": [row for row in new["feedback"] if row["kind"] == "dismiss"]}
    new["announcements"] = [row | {"area_id": row["subject"]} for row in new["pushes"]]
    for name, rows in old.items():
        if rows and name not in ("alembic_version", "state", "struck_moments"):
            columns = [x for x in rows[0] if x not in _DERIVED.get(name, ())]
            found, wanted = (
                Counter(repr([row[x] for x in columns]) for row in side)
                for side in (visits if name == "visits" else new[name], rows)
            )
            if not (
                found >= wanted if name in ("places", "areas", "dismissals") else found == wanted
            ):
                return False
    said = {(row["user_key"], row["name"] or row["kind"]) for row in new["edits"]}
    said |= {
        (x["user_key"], (x["start_s"] + x["end_s"]) // 2) for x in new["edits"] if x["start_s"]
    }
    areas = old.get("areas", [])
    return said >= {
        *((row["user_key"], row["time_s"]) for row in old.get("struck_moments", [])),
        *((row["user_key"], row["name"]) for row in areas if row["name"]),
        *((row["user_key"], "hidden_area") for row in areas if row["hidden"]),
    }


def add_readings(engine, user, readings):
    """Store `RawFix` tuples, as a tracker's route does."""
    return store_fixes(engine._context, OPERATOR, user, readings)


def add_pairs(engine, user, pairs, by=None):
    """Store check-ins that are pairs of a place and a time, as the operator or `by` the user."""
    visits = [{"place_id": place_id, "time": time} for place_id, time in pairs]
    return engine.as_user(by).add_visits(visits) if by else engine.add_visits(user, visits)
