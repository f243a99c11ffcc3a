"""How much is stored."""

from sqlalchemy import Connection, func, select

from nextstop.store.schema import places, users, visits


def counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
        for table in (users, places, visits)
    }
