"""What brought a piece of evidence. A row lists all its sources in one text, as ",7,t4f2a,".

A source is an import's key, "t" and a token's id, or `DIRECT`.
"""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, Table, delete, func, update

DIRECT = "0"  # a call of the library or a command, or version 0.2, which kept no sources
NONE = ","


def of_token(token_id: str | None) -> str:
    return DIRECT if token_id is None else f"t{token_id}"


def text_of(sources: Iterable[str]) -> str:
    return NONE + "".join(f"{source}," for source in sorted(set(sources)))


def listed(text: str | None) -> list[str]:
    return (text or "").split(",")[1:-1]


def has(table: Table, source: str, column: str = "sources") -> ColumnElement[bool]:
    return table.c[column].contains(f",{source},", autoescape=True)


def lacks(table: Table, source: str, column: str = "sources") -> ColumnElement[bool]:
    return table.c[column].is_(None) | ~has(table, source, column)


def with_source(table: Table, source: str, column: str = "sources") -> ColumnElement[str]:
    return func.coalesce(table.c[column], NONE).concat(f"{source},")


def take_out(
    connection: Connection,
    table: Table,
    source: str,
    *where: ColumnElement[bool],
    column: str = "sources",
) -> None:
    """Rows that are left with no source then hold `NONE`."""
    without = {column: func.replace(table.c[column], f",{source},", NONE)}
    connection.execute(update(table).where(has(table, source, column), *where).values(without))


def remove(connection: Connection, table: Table, source: str, *where: ColumnElement[bool]) -> int:
    """Delete the rows that only this source brought, and count them."""
    take_out(connection, table, source, *where)
    return connection.execute(delete(table).where(table.c.sources == NONE, *where)).rowcount
