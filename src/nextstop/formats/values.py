"""Numbers and flags, as people write them."""

import polars as pl

_TRUE = ["true", "t", "yes", "y", "1", "1.0", "x"]
_FALSE = ["false", "f", "no", "n", "0", "0.0", "public", "na", "n/a", "null", "none", "nan", "-"]
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def number(text: pl.Expr) -> pl.Expr:
    """A finite number with a decimal point or comma, else null."""
    value = text.str.replace_many([",", "\u2212"], [".", "-"]).cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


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
