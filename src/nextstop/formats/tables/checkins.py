"""From the rows of a table to batches of places and visits."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate

import polars as pl

from nextstop.core.places.kinds import is_residential
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.formats.batch import VISIT_SCHEMA, Batch
from nextstop.formats.collector import Collector
from nextstop.formats.options import naming_advice
from nextstop.formats.places import PlaceTable, names_by_language, with_derived_ids
from nextstop.formats.skip_reasons import REPEATED_PLACE
from nextstop.formats.streams.spool import Spool, grouped, spooled
from nextstop.formats.tables import event_columns
from nextstop.formats.tables.grid import TAG
from nextstop.formats.tables.headers import CLOSING_DATES, header_key
from nextstop.formats.tables.layout import TRANSLATION, TableLayout
from nextstop.formats.tables.position_columns import PositionColumns
from nextstop.formats.tables.rows import CATEGORY_LIST, drop_bad_ids, drop_overflowing, with_users
from nextstop.formats.tables.time_columns import TimeColumns
from nextstop.formats.tables.user_order import by_user, in_map_order
from nextstop.formats.tag_reader import TagReader, several_categories
from nextstop.formats.times.zones import offsets_at
from nextstop.formats.values import each, is_closed, is_dated, is_not_false, is_true

# Large, because the store writes a batch user by user, which is quicker the more each one has.
VISITS_PER_BATCH = 1_000_000
MOST_IN_FILE_ORDER = 300_000  # a longer log is quicker to store in another. See `user_order`
_STORED_SCHEMA = pl.Schema(
    {"place": pl.String(), "lat": pl.Float64(), "lon": pl.Float64(), "zone": pl.String()}
)
_SCATTER_DEG = 0.01  # about a kilometre
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def read_catalogue(
    blocks: Iterable[pl.DataFrame], layout: TableLayout, collector: Collector
) -> Iterator[Batch]:
    table, tags = PlaceTable(), TagReader(collector)
    with spooled(_placed(blocks, layout, collector, table, tags)) as rows:
        places = tags.finish(table.frame())
        _note_scattered(rows, places, layout, collector)
        # Places are in order of first appearance, so a repeat comes after a later one's first.
        numbers, seen = places.select(place="id").with_row_index("number", 1), 0
        for block in _with_places(rows, numbers):
            before = pl.col("number").cum_max().shift(fill_value=0).clip(lower_bound=seen)
            collector.drop(block, pl.col("number") <= before, REPEATED_PLACE)
            seen = max(seen, block.select(pl.max("number")).item())
    if places.height:
        yield Batch(places, is_catalogue=True)


def read_checkins(
    blocks: Iterable[pl.DataFrame], layout: TableLayout, collector: Collector
) -> Iterator[Batch]:
    table, tags = PlaceTable(), TagReader(collector)
    with spooled(_placed(blocks, layout, collector, table, tags)) as rows:
        places = tags.finish(table.frame())
        _note_scattered(rows, places, layout, collector)
        with spooled(_visits(rows, places, layout, collector)) as visits:
            is_wanted, users, count = places["private"], set[str](), 0
            for block in map(pl.concat, grouped(visits, places.height)):
                users.update(block["user"].unique().head(2) if len(users) < 2 else ())
                is_wanted |= places["id"].is_in(block["place"].implode())
                count += block.height
            places = places.filter(is_wanted)
            parts: Iterable[pl.DataFrame] = map(pl.concat, grouped(visits, VISITS_PER_BATCH))
            if count > MOST_IN_FILE_ORDER and len(users) > 1:
                places = in_map_order(places)
                parts = by_user(visits, places["id"], VISITS_PER_BATCH)
            for part in parts:
                events = list(event_columns.events_in(part)) if layout.has_events else []
                if layout.has_events:
                    part = part.filter(event_columns.IS_VISIT).drop(event_columns.COLUMNS)
                yield Batch(places, is_shared=len(users) > 1, visits=part, events=events)
                places = places.clear()


def _placed(
    blocks: Iterable[pl.DataFrame],
    layout: TableLayout,
    collector: Collector,
    table: PlaceTable,
    tags: TagReader,
) -> Iterator[pl.DataFrame]:
    """The rows that have a usable place, which they add to the table."""
    categories = ["category", "subcategory", *(f"column {i}" for i in layout.other_categories)]
    positions, stored = PositionColumns(layout, collector), _STORED_SCHEMA.to_frame()
    for rows in blocks:
        is_private = each(is_not_false, rows["private"], pl.Boolean).fill_null(False)
        for column in categories:
            is_private |= each(is_residential, rows[column], pl.Boolean).fill_null(False)
        table.mark_private(rows["place"].filter(is_private))  # a bad row's word counts too
        rows = rows.with_columns(
            private=is_private, category=pl.coalesce("subcategory", "category")
        )
        rows = _with_closure_and_names(drop_overflowing(rows, collector), layout)
        if "place" in layout.roles and not layout.is_catalogue:
            rows = drop_bad_ids(rows, "place", collector)
        if "lat" in layout.roles:
            rows = with_derived_ids(positions.read(rows))
        else:
            stored = _with_stored_places(stored, rows["place"].unique(), collector)
            rows = _at_stored_places(rows, stored, collector)
        rows = _with_tags(rows, layout, tags)  # before the box, which must not change a scale
        if layout.is_catalogue:
            rows = drop_bad_ids(rows, "place", collector)
            if collector.box:
                inside = rows.filter(collector.box.holds(pl.col("lat"), pl.col("lon")))
                collector.skip_outside(rows.height - inside.height)
                rows = inside
        table.add(rows)
        if rows.height or not layout.is_catalogue:
            described = *PLACE_DETAILS, *categories, "names", "closed", "private", "zone"
            yield rows.drop(*described, "tags", "outline", strict=False)
    positions.finish()


def _with_closure_and_names(rows: pl.DataFrame, layout: TableLayout) -> pl.DataFrame:
    closed, names = pl.lit(None, pl.Boolean), pl.lit(None, pl.String)
    if "closed" in layout.roles:
        is_date = header_key(layout.headers[layout.roles["closed"]]) in CLOSING_DATES
        closed = pl.lit(
            each(is_dated if is_date else is_closed, rows["closed"], pl.Boolean).fill_null(False)
        )
    if roles := [role for role in layout.roles if role.startswith(TRANSLATION)]:
        headers = [role.removeprefix(TRANSLATION) for role in roles]
        cells = (dict(zip(headers, row, strict=True)) for row in rows[roles].iter_rows())
        names = pl.lit(pl.Series(list(map(names_by_language, cells)), dtype=pl.String))
    return rows.with_columns(closed=closed, names=names).drop(roles)


def _with_tags(rows: pl.DataFrame, layout: TableLayout, reader: TagReader) -> pl.DataFrame:
    headers = {key: layout.headers[i] for key, i in layout.tags.items()}
    cells = {key: rows[TAG + key] for key in headers}
    if CATEGORY_LIST in rows.columns:
        header = layout.headers[layout.roles["category"]]
        several = each(partial(several_categories, header), rows[CATEGORY_LIST], pl.String)
        if "categories" not in cells and several.count():
            headers["categories"], cells["categories"] = header, several
    rows = rows.drop(x for x in rows.columns if x.startswith(TAG))
    return rows.with_columns(tags=reader.of_block(cells, headers, rows["line"])) if cells else rows


def _with_stored_places(stored: pl.DataFrame, ids: pl.Series, collector: Collector) -> pl.DataFrame:
    """The store is asked for each place once, and not for every block that names it."""
    seen = stored["place"].filter(stored["place"].is_in(ids.implode()))
    known = collector.known_places(ids.filter(~ids.is_in(seen.implode())).to_list())
    found = [(place.id, place.lat, place.lon, place.zone) for place in known]
    return pl.concat([stored, pl.DataFrame(found, _STORED_SCHEMA, orient="row")])


def _at_stored_places(
    rows: pl.DataFrame, stored: pl.DataFrame, collector: Collector
) -> pl.DataFrame:
    stored = stored.filter(pl.col("place").is_in(rows["place"].implode()))
    return collector.drop(
        rows.join(stored, on="place", how="left", maintain_order="left"),
        pl.col("zone").is_null(),
        "the place is unknown and the row has no coordinates",
        f"Import the places file too. If this one has coordinates: {naming_advice('lat', 'lon')}",
    )


def _visits(
    blocks: Spool, places: pl.DataFrame, layout: TableLayout, collector: Collector
) -> Iterator[pl.DataFrame]:
    times, zones = TimeColumns(blocks, layout, collector), places.select("zone", place="id")
    more = event_columns.COLUMNS if layout.has_events else ()
    for rows in _with_places(blocks, zones):
        rows = event_columns.with_events(rows, layout, collector) if more else rows
        rows = times.with_ends(times.read(rows))
        rows = with_users(rows, collector).with_columns(time_s=pl.col("time_ms") // 1000)
        rows = rows.with_columns(offset_s=offsets_at(rows["zone"], rows["time_s"]))
        yield rows.select(*VISIT_SCHEMA.names(), *more, *_benchmark_columns(rows, collector))


def _benchmark_columns(rows: pl.DataFrame, collector: Collector) -> Iterator[pl.Series]:
    if "split" in rows.columns:
        split = each(lambda text: _SPLITS.get(text.lower()), rows["split"], pl.String)
        collector.note_count(
            "Rows whose split is not train, valid or test", split.null_count(), "have none."
        )
        yield split
    if "target" in rows.columns:
        yield each(is_true, rows["target"], pl.Boolean).fill_null(False)


def _note_scattered(
    blocks: Spool, places: pl.DataFrame, layout: TableLayout, collector: Collector
) -> None:
    """Says when one id lies in several spots: its column may hold names, such as a chain's."""
    if "place" not in layout.roles or "id" in layout.headers[layout.roles["place"]].lower():
        return
    firsts = places.select("lat", "lon", place="id")
    is_far = [(pl.col(x) - pl.col(f"{x}_right")).abs() > _SCATTER_DEG for x in ("lat", "lon")]
    scattered, line = set[str](), None
    for rows in _with_places((x.select("line", "place", "lat", "lon") for x in blocks), firsts):
        far = rows.filter(pl.any_horizontal(is_far))
        scattered.update(far["place"].unique())
        line = line or far["line"].first()
    if scattered:
        collector.note(
            f"Places with positions far apart ({len(scattered):,}, first on line {line!s}) keep "
            f"their first. Are their ids names? {naming_advice('name')}"
        )


def _with_places(blocks: Iterable[pl.DataFrame], places: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each block, joined to the places' columns. All of its places must be there.

    A join passes over all places, so it takes about as many rows at once, or the work would grow
    with the square of the file's size.
    """
    for group in grouped(blocks, places.height):
        joined = pl.concat(group).join(places, on="place", how="left", maintain_order="left")
        for block, end in zip(group, accumulate(map(len, group)), strict=True):
            yield joined[end - block.height : end]
