"""Numbers, positions and flags, as people write them."""

import polars as pl

from nextstop.core.errors import InputError
from nextstop.formats.batch import Report

_TRUE = ["true", "t", "yes", "y", "1", "1.0", "x"]
_FALSE = ["false", "f", "no", "n", "0", "0.0", "public", "na", "n/a", "null", "none", "nan", "-"]
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# A file that is swapped throughout may have few places beyond 90° of longitude to show it.
_SWAPPED_SHARE = 0.02


def number(text: pl.Expr) -> pl.Expr:
    """A finite number with a decimal point or comma, else null."""
    value = text.str.replace_many([",", "\u2212"], [".", "-"]).cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def degrees(text: pl.Series, positive: str, negative: str) -> pl.Series:
    """Decimal degrees, which may have a degree sign and a letter for the hemisphere."""
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count():
        return plain.fill_nan(None)
    cell = pl.lit(text).str.normalize("NFKC").str.to_uppercase()
    value = number(cell.str.strip_chars(f"° {positive}{negative}"))
    is_negative = cell.str.starts_with(negative) | cell.str.ends_with(negative)
    signed = pl.when(is_negative).then(-value.abs()).otherwise(value)
    return pl.select(signed.alias(text.name)).to_series()


def with_positions(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with `lat` and `lon` as numbers. Raises if the two are plainly swapped."""
    rows = rows.with_columns(degrees(rows["lat"], "N", "S"), degrees(rows["lon"], "E", "W"))
    lat, lon = rows["lat"].abs(), rows["lon"].abs()
    swapped = rows["line"].filter((lat > 90) & (lat <= 180) & (lon <= 90))
    upright = ((lon > 90) & (lon <= 180) & (lat <= 90)).sum()
    if looks_swapped(len(swapped), int(upright), rows.height):
        raise InputError(
            f"latitude and longitude look swapped: latitude is beyond 90° in {len(swapped):,} of "
            f"{rows.height:,} rows, first on line {swapped[0]}. "
            "Exchange them with --column lat=NAME --column lon=NAME."
        )
    return rows


def looks_swapped(swapped: int, upright: int, total: int) -> bool:
    """Judged from how many rows are in range only when swapped, and only as they are."""
    return swapped > upright and (swapped == total or swapped > max(1, _SWAPPED_SHARE * total))


def skip_bad_positions(rows: pl.DataFrame, report: Report) -> pl.DataFrame:
    lat, lon = pl.col("lat"), pl.col("lon")
    rows = report.skip(
        rows,
        lat.is_null() | lon.is_null(),
        "a coordinate is missing or not a number",
        "Coordinates are decimal degrees; choose them with --column lat=NAME --column lon=NAME.",
    )
    rows = report.skip(rows, (lat.abs() > 90) | (lon.abs() > 180), "a coordinate is out of range")
    return report.skip(rows, (lat == 0) & (lon == 0), "latitude and longitude are both zero")


def is_true(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().is_in(_TRUE).fill_null(False)


def is_not_false(text: pl.Expr) -> pl.Expr:
    """For flags where a word that is not understood is safer read as yes."""
    return (~text.str.to_lowercase().is_in(_FALSE)).fill_null(False)


def says_private(value: object) -> bool:
    """`is_not_false` for one value out of JSON."""
    return bool(value) and not (isinstance(value, str) and value.strip().lower() in _FALSE)


def split_name(text: pl.Expr) -> pl.Expr:
    """train, valid or test, else null."""
    return text.str.to_lowercase().replace_strict(_SPLITS, default=None, return_dtype=pl.String)
