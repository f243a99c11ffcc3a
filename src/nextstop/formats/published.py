"""The layouts of public research data sets."""

import re
from collections.abc import Iterator

from nextstop.formats.table import Row

# Header keys that identify a layout, and the roles that their spelling alone would not settle.
_HEADED = {
    # Its local_time column carries a false +00:00.
    "the GETNext layout": ("userid poiid utctime localtime trajectoryid", {"time": "utctime"}),
    "the Foursquare TSMC2014 layout": (
        "userid venueid venuecategory timezoneoffset utctimestamp",
        {"time": "utctimestamp"},
    ),
    # Its time_offset column is not an offset but the time again.
    "the GPSLogger layout": ("time lat lon accuracy timestampms timeoffset", {"time": "time"}),
    "the Weeplaces layout": ("userid placeid datetime lat lon city category", {}),
}

_DEGREES = r"[-+\u2212]?\d{1,3}([.,]\d+)?([eE][-+]?\d+)?"
_SHAPES = {
    "lat": _DEGREES,
    "lon": _DEGREES,
    "offset": r"[-+\u2212]?\d{1,3}([.,]0+)?",
    "time": r".*\d:\d\d.*",
}
_HEADERLESS = {
    "the Foursquare TSMC2014 layout": "user place - category lat lon offset time",
    "the SNAP Gowalla and Brightkite layout": "user time lat lon place",
}


def match_header(keys: list[str]) -> tuple[str, dict[str, int]] | None:
    """The name of the layout that has this header, and the columns that it settles."""
    for name, (signature, roles) in _HEADED.items():
        if set(signature.split()) <= set(keys):
            return name, {role: keys.index(key) for role, key in roles.items()}
    return None


def match_rows(head: list[Row]) -> tuple[str, dict[str, int], int] | None:
    """The name, columns and width of the headerless layout that most of these rows fit."""
    rows = [row.cells for row in head if sum(map(bool, row.cells)) > 2]  # not titles
    for name, order in _HEADERLESS.items():
        roles = order.split()
        if rows and 2 * sum(all(_fits(cells, roles)) for cells in rows) >= len(rows):
            return name, {role: i for i, role in enumerate(roles) if role != "-"}, len(roles)
    return None


def _fits(cells: list[str], roles: list[str]) -> Iterator[bool]:
    yield len(cells) >= len(roles) and not any(cells[len(roles) :])
    for role, cell in zip(roles, cells, strict=False):
        yield role not in _SHAPES or bool(re.fullmatch(_SHAPES[role], cell[:100]))
