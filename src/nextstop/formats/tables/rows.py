"""What tables of visits, places and fixes share: their cells by role, and their ids."""

from collections.abc import Iterator

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_ID_LENGTH
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.formats.catalogues.osm import OSM_TYPES
from nextstop.formats.collector import Collector
from nextstop.formats.options import USER_OPTION, naming_advice
from nextstop.formats.streams.source import BOM
from nextstop.formats.tables.grid import GEOMETRY, TAG, Table
from nextstop.formats.tables.layout import TableLayout
from nextstop.formats.tables.position_columns import with_coordinates

CATEGORY_LIST = f"{TAG}of the category"  # its cell again, with a list's items told apart
_OPTIONAL_ROLES = (
    "user",
    "place",
    *PLACE_DETAILS,
    "subcategory",
    "private",
    "closed",
    "device",
    "accuracy",
)
_SUFFIX_VALUES = {"lat": "[ns]", "lon": "[ew]", "time": "[ap]m"}
# 12.0, 1,234, 1.23E+15 and ="007"
_RESPELLED_ID = r'^([0-9]+\.0|[0-9]{1,3}([,.\s][0-9]{3})+|[0-9][.,][0-9]+E\+[0-9]+|=".*")$'


def load_rows(table: Table, layout: TableLayout) -> Iterator[pl.DataFrame]:
    """Blocks of the rows below the header, with cells stripped and empty ones null."""
    columns = layout.roles | {
        f"column {i}": i for i in layout.other_times + layout.other_categories
    }
    columns |= {TAG + key: i for key, i in layout.tags.items()}
    if layout.is_catalogue and "category" in layout.roles:
        columns[CATEGORY_LIST] = layout.roles["category"]
    if GEOMETRY in columns:
        del columns["lat"], columns["lon"]
    cells = pl.col([x for x in columns if x != GEOMETRY]).str.strip_chars().replace("", None)
    absent = [pl.lit(None, pl.String).alias(x) for x in _OPTIONAL_ROLES if x not in layout.roles]
    has_rows = False
    for block in table.blocks(columns, len(layout.headers)):
        rows = block.filter(pl.col("line") > layout.header_line).with_columns(cells, *absent)
        if rows.height:
            has_rows = True
            rows = with_coordinates(rows) if GEOMETRY in columns else rows
            _refuse_second_table(rows, layout)
            yield _with_cells_joined(rows, layout)
    if not has_rows:
        raise InputError("it has a header but no rows.")


def _with_cells_joined(rows: pl.DataFrame, layout: TableLayout) -> pl.DataFrame:
    """Some values lie in two columns: a hemisphere, AM or PM, or the type of an OSM id."""
    for role, values in _SUFFIX_VALUES.items():
        if (suffix := f"{role} suffix") in layout.roles:
            fits = pl.col(suffix).str.contains(f"(?i)^{values}$") & pl.col(role).str.contains(
                r"\d$"
            )
            joined = pl.when(fits).then(pl.format("{} {}", role, suffix))
            rows = rows.with_columns(pl.coalesce(joined, role).alias(role))
    if "osm_type" in layout.roles:
        kind = pl.col("osm_type").str.to_lowercase().replace_strict(OSM_TYPES, default=None)
        is_number = pl.col("place").str.contains(r"^[0-9]+$")
        osm_id = pl.when(is_number).then(pl.format("{}/{}", kind, "place"))
        rows = rows.with_columns(place=pl.coalesce(osm_id, "place"))
    return rows


def drop_overflowing(rows: pl.DataFrame, collector: Collector) -> pl.DataFrame:
    return collector.drop(
        rows,
        pl.col("overflows"),
        "the row has more cells than the table has columns",
        "Put double quotes around cells that hold the separator, such as decimal commas.",
    )


def drop_bad_ids(rows: pl.DataFrame, role: str, collector: Collector) -> pl.DataFrame:
    advice = f"Is it the right column? {naming_advice(role)}"
    rows = collector.drop(rows, pl.col(role).is_null(), f"the {role} id is missing", advice)
    too_long = pl.col(role).str.len_chars() > MAX_ID_LENGTH
    reason = f"the {role} id is over {MAX_ID_LENGTH} characters"
    rows = collector.drop(rows, too_long, reason, advice)
    note_respelled_id(rows, role, collector)
    return rows


def note_respelled_id(rows: pl.DataFrame, role: str, collector: Collector) -> None:
    is_respelled = pl.col(role).str.contains(_RESPELLED_ID)
    for line, id_ in rows.select("line", role).filter(is_respelled).head(1).rows():
        collector.note(
            f"Ids are kept as written, and the {role} {id_!r} on line {line} looks "
            "reformatted by a spreadsheet. If so, save the column as plain text.",
            f"a reformatted {role}",
        )


def with_users(rows: pl.DataFrame, collector: Collector) -> pl.DataFrame:
    if (user := collector.options.user) is None:
        return drop_bad_ids(rows, "user", collector)
    stated = rows.drop_nulls("user").unique("user", keep="first", maintain_order=True)
    for name, line in stated.select("user", "line").head(2).rows():
        if collector.user(name, line) != name:
            collector.note(f"The file's one user became {user!r}, as {USER_OPTION} says.")
    return rows.with_columns(user=pl.lit(user))


def _refuse_second_table(rows: pl.DataFrame, layout: TableLayout) -> None:
    """Joined files repeat their header. If its order changes, values would land in wrong roles."""
    headers = [x.lower() for x in layout.headers]
    names = [x for x in headers if any(map(str.isalpha, x))]
    # A column that holds no words, so that no row of data can pass for a header.
    telling = next(role for role in ("lat", "time", "date") if role in layout.roles)

    def word(role: str) -> pl.Expr:
        return pl.col(role).str.strip_chars(BOM + '"').str.to_lowercase()

    has_word = pl.col(telling).str.contains(r"^[^0-9-]")
    is_moved = [
        word(x).is_in(names) & (word(x) != headers[i])
        for x, i in layout.roles.items()
        if x != GEOMETRY
    ]
    repeats = rows.filter(has_word).filter(word(telling).is_in(names))
    if len(lines := repeats.filter(pl.any_horizontal(is_moved))["line"]):
        raise InputError(
            f"line {lines[0]} starts another table, with its columns in another order. "
            "Put each table in a file of its own."
        )
