"""From a table with a known layout to a batch of visits or places."""

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_ID_LENGTH
from nextstop.formats.batch import VISIT_SCHEMA, Batch, KnownPlaces, Report
from nextstop.formats.catalogues.osm import OSM_TYPES
from nextstop.formats.layout import Layout
from nextstop.formats.moments import with_ends, with_times
from nextstop.formats.options import ReadOptions
from nextstop.formats.places import (
    gather_places,
    note_scattered,
    private_ids,
    stored_places,
    with_derived_ids,
)
from nextstop.formats.table import Table, read_rows
from nextstop.formats.values import is_true, skip_bad_positions, split_name, with_positions
from nextstop.formats.zones import offsets_at


def read_table(
    table: Table, layout: Layout, options: ReadOptions, known_places: KnownPlaces
) -> Batch:
    content = "places" if layout.is_catalogue else "check-ins"
    report = Report(notes=[f"Read as {content} in {table.kind}, with {layout.name}."])
    rows = load_rows(table, layout)
    categories = ["category", "subcategory", *(f"column {i}" for i in layout.other_categories)]
    private = private_ids(rows, categories)  # before any skipping: a bad row's word counts too
    rows = skip_overflowing(rows, report)
    rows = rows.with_columns(category=pl.coalesce("subcategory", "category"), group="category")
    categories.append("group")
    if "place" in layout.roles and not layout.is_catalogue:
        rows = _skip_bad_ids(rows, "place", report)

    if "lat" in layout.roles:
        rows = with_derived_ids(skip_bad_positions(with_positions(rows), report))
        rows = _skip_bad_ids(rows, "place", report)
        places = gather_places(rows, private | private_ids(rows, categories))
        if "place" in layout.roles and "id" not in layout.headers[layout.roles["place"]].lower():
            note_scattered(rows, report)
    else:
        places = stored_places(rows, private, known_places)
    if layout.is_catalogue:
        report.skip(rows, ~pl.col("place").is_first_distinct(), "the place is on an earlier row")
        return Batch(places, True, pl.DataFrame(schema=VISIT_SCHEMA), report.skipped, report.notes)

    zones = places.select("zone", place="id")
    rows = report.skip(
        rows.join(zones, on="place", how="left", maintain_order="left"),
        pl.col("zone").is_null(),
        "the place is unknown and the row has no coordinates",
        "Import the places file too, or name the coordinates with --column lat=NAME and lon=NAME.",
    )
    rows = with_ends(with_times(rows, layout, options, report), layout, options, report)
    offsets = offsets_at(rows["zone"], rows["time_s"]).cast(pl.Int32)
    rows = with_users(rows.with_columns(offset_s=offsets), options, report)
    visits = rows.select(*VISIT_SCHEMA.names(), *_benchmark_columns(rows, report))
    places = places.filter(
        pl.col("id").is_in(visits["place"].unique().implode()) | pl.col("private")
    )
    return Batch(places, False, visits, report.skipped, report.notes)


def load_rows(table: Table, layout: Layout) -> pl.DataFrame:
    others = {f"column {i}": i for i in layout.other_times + layout.other_categories}
    rows = read_rows(table, layout.roles | others, len(layout.headers), layout.header_line)
    if rows.is_empty():
        raise InputError("it has a header but no rows.")
    absent = {"user", "place", "name", "category", "subcategory", "private"} - layout.roles.keys()
    rows = rows.with_columns(pl.lit(None, pl.String).alias(role) for role in absent)
    if "osm_type" in layout.roles:
        kind = pl.col("osm_type").str.to_lowercase().replace_strict(OSM_TYPES, default=None)
        is_number = pl.col("place").str.contains(r"^[0-9]+$")
        osm_id = pl.when(is_number).then(pl.format("{}/{}", kind, "place"))
        rows = rows.with_columns(place=pl.coalesce(osm_id, "place"))
    return rows


def skip_overflowing(rows: pl.DataFrame, report: Report) -> pl.DataFrame:
    return report.skip(
        rows,
        pl.col("overflows"),
        "the row has more cells than the table has columns",
        "Put quotes around cells that hold the separator, such as decimal commas.",
    )


def _skip_bad_ids(rows: pl.DataFrame, role: str, report: Report) -> pl.DataFrame:
    advice = f"Choose another column with --column {role}=NAME."
    rows = report.skip(rows, pl.col(role).is_null(), f"the {role} id is missing", advice)
    too_long = pl.col(role).str.len_chars() > MAX_ID_LENGTH
    return report.skip(rows, too_long, f"the {role} id is over {MAX_ID_LENGTH} characters", advice)


def with_users(rows: pl.DataFrame, options: ReadOptions, report: Report) -> pl.DataFrame:
    if options.user is None:
        return _skip_bad_ids(rows, "user", report)
    users = rows.drop_nulls("user").unique("user", keep="first", maintain_order=True)
    if users.height > 1:
        raise InputError(
            f"--user is for one person's file, but this one has {users.height:,} users "
            f"(the second on line {users['line'][1]}). Leave --user out."
        )
    if users.height and users["user"][0] != options.user:
        report.notes.append(f"The file's one user was imported as {options.user!r} (--user).")
    return rows.with_columns(user=pl.lit(options.user))


def _benchmark_columns(rows: pl.DataFrame, report: Report) -> list[pl.Series]:
    readers = {"split": split_name, "target": is_true}
    columns = {
        role: rows.select(read(pl.col(role))).to_series().alias(role)
        for role, read in readers.items()
        if role in rows.columns
    }
    if "split" in columns and (unknown := columns["split"].null_count()):
        report.notes.append(
            f"Rows whose split is not train, valid or test ({unknown:,}) have none."
        )
    return list(columns.values())
