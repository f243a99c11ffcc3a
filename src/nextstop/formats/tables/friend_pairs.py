"""A table of friendships, with one pair of users on each row."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_ID_LENGTH
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.streams.source import BOM
from nextstop.formats.tables.grid import Row, Table
from nextstop.formats.tables.headers import KNOWN_KEYS, SPELLINGS, header_key
from nextstop.formats.tables.rows import note_respelled_id

_FRIEND = "friend", "friendid", "frienduserid"
_HEADERS = [
    *((user, friend) for user in SPELLINGS["user"] for friend in _FRIEND),
    *((f"{x}1", f"{x}2") for x in ("user", "userid", "friend")),
    ("user1id", "user2id"),
    ("usera", "userb"),
]
# With one of these, a row is a visit that merely names a companion.
_OF_VISITS = {*SPELLINGS["lat"], *SPELLINGS["place"], *SPELLINGS["name"]}


class PairLayout(NamedTuple):
    header: Row
    columns: dict[str, int]


def pair_layout(table: Table) -> PairLayout | None:
    """Only a header can tell. Two bare columns of ids could as well be users and places."""
    for row in table.head:  # titles may come first
        keys = [header_key(cell) for cell in row.cells]
        if not _OF_VISITS.isdisjoint(keys):
            if len(KNOWN_KEYS.intersection(keys)) > 1:
                return None
            continue
        for user, friend in _HEADERS:
            if user in keys and friend in keys:
                return PairLayout(row, {"user": keys.index(user), "friend": keys.index(friend)})
    return None


def read_pairs(table: Table, layout: PairLayout, collector: Collector) -> Iterator[Batch]:
    if collector.options.user is not None:
        raise InputError(
            "this is a list of friendships, which only the operator can import, with no user."
        )
    collector.note(f"Read as friendships in {table.kind}. Each pair has agreed to be friends.")
    (header, columns), user, friend = layout, pl.col("user"), pl.col("friend")
    # Files that were joined repeat their header, in either order and with a byte-order mark.
    names = [header.cells[index].lower() for index in columns.values()]
    words = pl.col("user", "friend").str.strip_chars(BOM + '"').str.to_lowercase()
    faults = {
        "the row has more cells than the header": pl.col("overflows"),
        "a user is missing": (user == "") | (friend == ""),
        f"an id is over {MAX_ID_LENGTH} characters": pl.max_horizontal(
            user.str.len_chars(), friend.str.len_chars()
        )
        > MAX_ID_LENGTH,
        "the row repeats the header": pl.all_horizontal(words.is_in(names)),
        "a user cannot be their own friend": user == friend,
    }
    has_rows = False
    for block in table.blocks(columns, len(header.cells)):
        rows = block.filter(pl.col("line") > header.line)
        has_rows |= rows.height > 0
        rows = rows.with_columns(pl.col("user", "friend").str.strip_chars().fill_null(""))
        for reason, is_bad in faults.items():
            rows = collector.drop(rows, is_bad, reason)
        for role in columns:
            note_respelled_id(rows, role, collector)
        if rows.height:
            yield from collector.put(Batch(friend_pairs=rows.select("user", "friend").rows()))
    if not has_rows:
        raise InputError("it has a header but no rows.")
    for note in table.notes:
        collector.note(note)
