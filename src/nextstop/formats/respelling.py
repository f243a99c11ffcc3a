"""Rewrites the world's spellings of a time, so that one pattern can read them all."""

import polars as pl

COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)[tT _-]?(\d\d)(\d\d)(\d\d)($|[zZ +.-])"
_DATE = r"(?:\d[./-] ?\w+[./-] ?\d+| \d{4})\.?,?[ t_](?:klo? |kl\. )?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?"
_ZONE = r"(?:utc|[a-z]{2,3}t)[0-9:+-]*"
_REWRITES = {
    COMPACT: "$1-$2-$3 $4:$5:$6$7",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)($|[ t]\d\d?:)": "$1-$2-$3$4",
    r"^(\d{4}):(\d\d):(\d\d) ": "$1-$2-$3 ",  # EXIF
    r"([a-z]/?\d{4}):(\d\d:\d\d)": "$1 $2",  # web servers' logs: 25/Apr/2012:14:00:09
    rf"({_DATE})(\d\d?)[.-](\d\d)[.-](\d\d)\b": "$1$2:$3:$4",
    rf"({_DATE})(\d\d?)\.(\d\d)\b": "$1$2:$3",
    r"(\d) ?[h时時시] ?(\d\d)[m分분] ?(\d\d)[s秒초]": "$1:$2:$3",
    r"(\d) ?[h时時시] ?(\d\d)(?:[m分분]|\b)": "$1:$2",
    rf"(?:上午|午前|오전|\bam) ?({_CLOCK})": "$1 am",
    rf"(?:下午|午後|오후|\bpm) ?({_CLOCK})": "$1 pm",
    # After an offset, a zone in brackets is only a remark.
    rf"(\d:\d\d:\d\d[.,]\d+|[ t]{_CLOCK}|[ap]m) ?[(\[]({_ZONE})[)\]]": "$1 $2",
}


def respelled(text: pl.Expr) -> pl.Expr:
    """In lower case, with colons in the clock and marks between a date's numbers."""
    text = text.str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace_all("\u2212", "-", literal=True)
    for pattern, replacement in _REWRITES.items():
        text = text.str.replace(pattern, replacement)
    return text
