"""The progress of imports that run in the background."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from nextstop.store.schema import jobs, users


class StoredJob(NamedTuple):
    id: str
    user: str | None
    updated_s: int
    status: dict[str, Any]


_ALL = select(jobs.c.id, users.c.id, jobs.c.updated_s, jobs.c.status).select_from(
    jobs.outerjoin(users)
)


def add(
    connection: Connection, job_id: str, user_key: int | None, now_s: int, status: dict
) -> None:
    connection.execute(
        insert(jobs).values(id=job_id, user_key=user_key, updated_s=now_s, status=status)
    )


def set_status(connection: Connection, job_id: str, now_s: int, status: dict) -> bool:
    """False if the job is gone, as it is once its user has been erased."""
    query = update(jobs).where(jobs.c.id == job_id).values(updated_s=now_s, status=status)
    return connection.execute(query).rowcount > 0


def listed(connection: Connection, job_id: str | None = None) -> list[StoredJob]:
    rows = connection.execute(_ALL if job_id is None else _ALL.where(jobs.c.id == job_id))
    return list(map(StoredJob._make, rows))


def of_user(connection: Connection, user_key: int | None) -> list[StoredJob]:
    """With None, the operator's."""
    query = _ALL.where(jobs.c.user_key == user_key).order_by(jobs.c.updated_s, jobs.c.id)
    return list(map(StoredJob._make, connection.execute(query)))


def remove_older(connection: Connection, than_s: int) -> None:
    connection.execute(delete(jobs).where(jobs.c.updated_s < than_s))
