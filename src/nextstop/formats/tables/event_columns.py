"""Which rows of a log are visits, and which are views, clicks, ratings and the like."""

from collections.abc import Iterator

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_ID_LENGTH
from nextstop.formats.batch import Event
from nextstop.formats.collector import Collector
from nextstop.formats.options import ANY_EVENT, EVENT_MEANINGS, EVENTS_OPTION, columns_option
from nextstop.formats.tables.headers import EVENT_WORDS, header_key
from nextstop.formats.tables.layout import TableLayout
from nextstop.formats.values import each

COLUMNS = "event", "value", "event_id", "request_id"
IS_VISIT = pl.col("event") == "visit"
_STARS = pl.col("value").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def with_events(rows: pl.DataFrame, layout: TableLayout, collector: Collector) -> pl.DataFrame:
    """With all of `COLUMNS`, in which `event` is a kind of feedback or `visit`."""
    absent = (pl.lit(None, pl.String).alias(x) for x in COLUMNS if x not in layout.roles)
    rows = rows.with_columns(*absent)
    rows = _with_kinds(rows, layout, collector) if "event" in layout.roles else rows
    rows = rows.with_columns(pl.col("event").fill_null("visit"), value=_STARS)
    # Where most rows have no rating, a zero often stands for none.
    is_rated = (pl.col("event") == "rating") | (IS_VISIT & (pl.col("value") != 0))
    rows = rows.with_columns(value=pl.when(is_rated).then("value"))
    for line in rows.filter(pl.col("value") > 5)["line"].head(1):
        raise InputError(
            f"on line {line}, the rating is above 5. Put the ratings on a scale from 1 to 5, or "
            f"rename the column {layout.headers[layout.roles['value']]!r} to leave it out."
        )
    rows = rows.with_columns(value=pl.when(pl.col("value") > 0).then(pl.col("value").clip(1)))
    advice = f"If another column has the ratings, use {columns_option('value')}."
    is_empty = (pl.col("event") == "rating") & pl.col("value").is_null()
    rows = collector.drop(rows, is_empty, "the rating is not a number from 1 to 5", advice)
    too_long = (pl.col("event_id").str.len_chars() > MAX_ID_LENGTH).fill_null(False)
    return collector.drop(rows, too_long, f"the event's id is over {MAX_ID_LENGTH} characters")


def events_in(rows: pl.DataFrame) -> Iterator[Event]:
    """A visit that has a rating gives that too."""
    rows = rows.filter(~IS_VISIT | pl.col("value").is_not_null())
    kind = pl.col("event").replace("visit", "rating")
    told = rows.sort("time_s", maintain_order=True).select(
        "user", "place", kind, "time_s", "value", "event_id", "request_id"
    )
    return (Event(*row) for row in told.iter_rows())


def _with_kinds(rows: pl.DataFrame, layout: TableLayout, collector: Collector) -> pl.DataFrame:
    given = {x if x == ANY_EVENT else header_key(x): y for x, y in collector.options.events.items()}
    known, rest = EVENT_WORDS | given, given.get(ANY_EVENT)
    kinds = each(lambda word: known.get(header_key(word[:100]), rest), rows["event"], pl.String)
    unknown = rows.filter(kinds.is_null() & rows["event"].is_not_null())
    for line, word in unknown.select("line", "event").head(1).rows():
        raise InputError(
            f"on line {line}, {word[:50]!r} under {layout.headers[layout.roles['event']]!r} "
            f"is no event that nextstop knows. Write one of {', '.join(EVENT_MEANINGS)}. "
            f"Or say which it is with {EVENTS_OPTION}, as in --event WORD=click, "
            f"or --event '{ANY_EVENT}=visit' for all other words."
        )
    rows = rows.with_columns(event=kinds.fill_null(rest) if rest else kinds)
    rows = collector.drop(rows, pl.col("event").is_null(), "the event is missing")
    return collector.drop(rows, pl.col("event") == "skip", "the event is one to skip")
