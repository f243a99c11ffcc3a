"""How much is stored."""

from sqlalchemy import Connection, func, select

from nextstop.store.schema import fix_blocks, places, users, visits


def counts(connection: Connection) -> dict[str, int]:
    rows = {
        table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
        for table in (users, places, visits)
    }
    return {**rows, "fixes": int(connection.scalar(select(func.sum(fix_blocks.c.fixes))) or 0)}
