"""The operator's figures. No answer depends on them, so writing them raises no revision."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, or_, select, update

from nextstop.store import sources
from nextstop.store.schema import (
    hourly_counts,
    places,
    state,
    task_rounds,
    training_runs,
    users,
    visits,
)
from nextstop.store.sql.bulk import insert_for

KEPT_HOURS = 91 * 24
KEPT_RUNS = 100


class NewVisit(NamedTuple):
    user: str
    place_id: str
    time_s: int
    id: int
    is_derived: bool


def add_counts(connection: Connection, hour: int, counts: Mapping[str, int]) -> None:
    if rows := [{"hour": hour, "name": name, "count": x} for name, x in counts.items() if x]:
        new = insert_for(connection, hourly_counts)
        total = {"count": hourly_counts.c["count"] + new.excluded["count"]}
        connection.execute(
            new.on_conflict_do_update(index_elements=["hour", "name"], set_=total), rows
        )
    connection.execute(delete(hourly_counts).where(hourly_counts.c.hour < hour - KEPT_HOURS))


def counts_since(connection: Connection, hour: int) -> Sequence[Row]:
    """Each row is an hour, a name and a count."""
    return connection.execute(select(hourly_counts).where(hourly_counts.c.hour >= hour)).all()


def put_rounds(connection: Connection, rounds: Mapping[str, tuple[int, str | None]]) -> None:
    """By task, when a round ended and its error. Another process may have stored a later one."""
    new = insert_for(connection, task_rounds)
    statement = new.on_conflict_do_update(
        index_elements=["task"],
        set_={"ended_s": new.excluded.ended_s, "error": new.excluded.error},
        where=task_rounds.c.ended_s <= new.excluded.ended_s,
    )
    for task, (ended_s, error) in rounds.items():
        connection.execute(statement, {"task": task, "ended_s": ended_s, "error": error})


def rounds(connection: Connection) -> Sequence[Row]:
    """Each row is a task, when its latest round ended, and that round's error."""
    return connection.execute(select(task_rounds)).all()


def add_run(connection: Connection, ended_s: int, run: Mapping[str, Any]) -> None:
    added = insert(training_runs).values(ended_s=ended_s, run=run).returning(training_runs.c.key)
    key = connection.execute(added).scalar_one()
    connection.execute(delete(training_runs).where(training_runs.c.key <= key - KEPT_RUNS))


def latest_runs(connection: Connection, limit: int) -> Sequence[Row]:
    """Each row is when a run ended, and its record."""
    query = select(*training_runs.c["ended_s", "run"]).order_by(training_runs.c.key.desc())
    return connection.execute(query.limit(limit)).all()


def last_visit_key(connection: Connection) -> int:
    return connection.scalar(select(func.max(visits.c.key))) or 0


def scored_until(connection: Connection) -> int | None:
    """The key of the last visit that has had its chance to be scored. None before any has."""
    key: int | None = connection.scalar(select(state.c.scored_until))
    return key


def set_scored_until(connection: Connection, key: int) -> None:
    connection.execute(update(state).values(scored_until=key))


def sample_of_visits(connection: Connection, after_key: int, size: int) -> list[NewVisit]:
    """In random order, visits that came after that key, less those known to be from imports."""
    is_sent = or_(
        visits.c.sources.is_(None),
        visits.c.sources.contains(",t"),
        sources.has(visits, sources.DIRECT),
    )
    is_new = visits.c.key > after_key, func.coalesce(visits.c.arrival_key, visits.c.key) > after_key
    chosen = select(visits).where(*is_new, is_sent).order_by(func.random()).limit(size).subquery()
    query = (
        select(
            users.c.id,
            places.c.id,
            chosen.c.time_s,
            func.coalesce(chosen.c.first_key, chosen.c.key),
            chosen.c.sources.is_(None),
        )
        .join_from(chosen, users, users.c.key == chosen.c.user_key)
        .join(places, places.c.key == chosen.c.place_key)
    )
    return list(map(NewVisit._make, connection.execute(query.order_by(func.random()))))
