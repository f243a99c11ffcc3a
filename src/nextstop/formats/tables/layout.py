"""Which column holds what: from the header, a published layout, or the caller."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from nextstop.core.errors import InputError
from nextstop.core.places.tags import STANDARD
from nextstop.formats.options import USER_OPTION, ImportOptions, columns_option, naming_advice
from nextstop.formats.places import language_of
from nextstop.formats.tables.grid import GEOMETRY, HEAD_ROWS, Row
from nextstop.formats.tables.headers import (
    BARE_PLACES,
    CATALOGUE_IDS,
    CATALOGUE_ROLES,
    EVENT_SPELLINGS,
    EVENT_WORDS,
    GEOMETRIES,
    KNOWN_KEYS,
    LOOSE_EVENTS,
    LOOSE_PLACES,
    LOOSE_TIMES,
    RECORD_TIMES,
    SPELLINGS,
    SUFFIXES,
    SURE_EVENT_WORDS,
    header_key,
)
from nextstop.formats.tag_reader import chosen_fields, listed

TRANSLATION = "translation "  # before its header, the role of a column of names in one language
NAMED = "named columns"
_WKT = re.compile(r"(?i)(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON)( ?[ZM]+)? ?\(+ ?[-\d]")
_OF_ONE_VISIT = "rating", "price"
_WORDS = {"lat": "latitude", "lon": "longitude"}


@dataclass(frozen=True)
class TableLayout:
    name: str
    header_line: int  # the data starts below it
    headers: list[str]  # column numbers, in a file that has no header
    roles: dict[str, int]
    other_times: list[int]  # columns that could as well be the time
    other_categories: list[int]  # read only to see whether they mark a home
    tags: dict[str, int] = field(default_factory=dict)  # by key

    @property
    def is_catalogue(self) -> bool:
        return not self.roles.keys() & {"user", "time", "date"}

    @property
    def unused(self) -> list[str]:
        used = {*self.roles.values(), *self.tags.values()}
        return [header for i, header in enumerate(self.headers) if i not in used]

    @property
    def has_events(self) -> bool:
        return bool(self.roles.keys() & {"event", "value"})

    @property
    def is_track(self) -> bool:
        """Whether its rows are fixes: they have positions, but name no place."""
        roles = self.roles.keys()
        return not self.is_catalogue and "lat" in roles and not roles & {"place", "name"}


def find_layout(head: list[Row], options: ImportOptions) -> TableLayout:
    """The layout of a table of visits, places or fixes. Raises if a needed column is missing."""
    layout = _from_header(head, options) or _without_header(head, options)
    roles = layout.roles.keys()
    needed = ["lat", "lon"] if layout.is_catalogue or roles & {"lat", "lon"} else []
    if layout.is_catalogue:
        # Bare positions are a track that lacks its times, and must not become public places.
        is_described = "name" in roles or (
            roles & {"place", "category"} and "accuracy" not in roles
        )
        needed += [] if is_described else ["time"]
    else:
        needed += [] if "date" in roles else ["time"]
    if not layout.is_catalogue and not layout.is_track:
        needed += [] if {"name", "lat"} <= roles else ["place"]
        needed += [] if options.user else ["user"]
    if missing := [role for role in needed if role not in roles]:
        remedy = naming_advice(*missing)
        remedy += f" For one person's rows, use {USER_OPTION}." if "user" in missing else ""
        is_placeless = "place" in missing and not roles & {"lat", "lon"}
        raise InputError(
            f"{'this table seems to hold no locations: ' if is_placeless else ''}"
            f"no column was found for {' or '.join(_WORDS.get(x, x) for x in missing)} "
            f"among {_listed(layout.headers)}. {remedy}"
        )
    return _with_tags(layout, options)


def _with_tags(layout: TableLayout, options: ImportOptions) -> TableLayout:
    """Beside a visit, a value may be the visitor's, so a log gives only the tags that are named."""
    roles = {role: i for role, i in layout.roles.items() if role not in STANDARD}
    headers = layout.headers
    free = [header for i, header in enumerate(headers) if i not in layout.roles.values()]
    is_log = not layout.is_catalogue
    fields = chosen_fields(free if is_log else headers, free, options.tags, only_named=is_log)
    tags = {key: headers.index(header) for key, header in fields.items()}
    tags |= {key: i for key, i in layout.roles.items() if key in STANDARD}
    if is_log:
        kept = {key: i for key, i in tags.items() if key not in _OF_ONE_VISIT and "lat" in roles}
        tags = {} if layout.is_track else kept
    return replace(layout, roles=roles, tags=tags)


def _from_header(head: list[Row], options: ImportOptions) -> TableLayout | None:
    known = KNOWN_KEYS | {header_key(x) for x in options.columns.values() if not x.isdecimal()}
    header = max(head, key=lambda row: len(known & set(map(header_key, row.cells))))
    keys = [header_key(cell) for cell in header.cells]
    if len(known & set(keys)) < 2 or match_rows([header]):
        return None
    name, roles = match_header(keys) or (NAMED, {})
    roles = _with_chosen(roles, options.columns, header.cells)
    is_time_settled = "time" in roles

    def free(spellings: list[str]) -> list[int]:
        found = (i for key in spellings for i, other in enumerate(keys) if key == other)
        return [i for i in found if i not in roles.values()]

    def fill(role: str, spellings: list[str]) -> None:
        if role not in roles and (found := free(spellings)):
            if role != "time" and [keys[i] for i in found].count(keys[found[0]]) > 1:
                raise InputError(
                    f"line {header.line} has several columns named {header.cells[found[0]]!r}. "
                    f"Rename one, or choose with {columns_option(role, value='NUMBER')}."
                )
            roles[role] = found[0]

    fill("user", SPELLINGS["user"])
    fill("time", [key for key in SPELLINGS["time"] if "user" in roles or key not in RECORD_TIMES])
    fill("time", LOOSE_TIMES if "user" in roles or options.user else [])
    fill("date", SPELLINGS["date"])
    ids = [] if roles.keys() & {"user", "time", "date"} else CATALOGUE_IDS
    if ids and options.user and (found := free(RECORD_TIMES)):
        raise InputError(
            f"{header.cells[found[0]]!r} could be when a place was visited or when it was listed. "
            f"For places, import the file without {USER_OPTION}. "
            f"For visits: {naming_advice('time')}"
        )
    fill("place", [*SPELLINGS["place"], *ids, *BARE_PLACES])
    fill("lat", SPELLINGS["lat"])
    if "lat" not in roles:
        fill(GEOMETRY, GEOMETRIES)
        below = (x.cells[: len(keys)] for x in head if x.line > header.line)
        shapes = (i for cells in below for i, x in enumerate(cells) if _WKT.match(x))
        if GEOMETRY not in roles and (i := next(shapes, None)) is not None:
            roles[GEOMETRY] = i
        roles |= _position_roles(roles)
    fill("name", [key for key in SPELLINGS["name"] if key not in LOOSE_PLACES])
    if not {"lat", "name"} <= roles.keys():
        fill("place", LOOSE_PLACES)
    if ids and "place" in roles:
        fill("osm_type", ["osmtype", *(["type"] if "@type" in header.cells else [])])
    if not ids and roles.keys() & {"place", "name"}:
        fill("event", EVENT_SPELLINGS["event"])
        if "event" not in roles:  # under any header, such as `type`
            data = [x.cells for x in head if x.line > header.line]
            fill("event", [x for i, x in enumerate(keys) if _holds_events(data, i, x)])
        # In a log that describes its places, a bare `rating` may be their average.
        is_own = "event" in roles or "lat" not in roles
        fill("value", EVENT_SPELLINGS["value"][: None if is_own else 2])
        if "event" in roles:
            fill("value", ["value", "eventvalue", "score"])
            fill("event_id", EVENT_SPELLINGS["event_id"])
            fill("request_id", EVENT_SPELLINGS["request_id"])
    if "category" not in roles:
        fill("category", [key for key in SPELLINGS["category"] if key != "subcategory"])
        fill("subcategory", ["subcategory"])
    for role, spellings in SPELLINGS.items():
        # Beside a visit, an address may be the visitor's.
        if role != "time" and (ids or role not in CATALOGUE_ROLES):
            fill(role, spellings)
    for i, cell in enumerate(header.cells) if ids else ():
        if language_of(cell[:100]):
            roles.setdefault(TRANSLATION + cell.strip(), i)
    for role, spellings in SUFFIXES.items():
        if role in roles:
            fill(f"{role} suffix", spellings)
    times = [] if is_time_settled or "time" not in roles else free(SPELLINGS["time"])
    return TableLayout(name, header.line, header.cells, roles, times, free(SPELLINGS["category"]))


def _holds_events(rows: list[list[str]], column: int, key: str) -> bool:
    """Whether most of its cells name events, and not all of them visits, or one surely does."""
    cells = [header_key(x[column][:100]) for x in rows if column < len(x) and x[column].strip()]
    if key in LOOSE_EVENTS and not SURE_EVENT_WORDS.isdisjoint(cells):
        return True
    meanings = [EVENT_WORDS[x] for x in cells if x in EVENT_WORDS]
    return 2 * len(meanings) > len(cells) and set(meanings) != {"visit"}


def _without_header(head: list[Row], options: ImportOptions) -> TableLayout:
    published = match_rows(head)
    if not published and not any(name.isdecimal() for name in options.columns.values()):
        raise InputError(
            f"{_described(head[0])}. A table of locations needs a header such as "
            f"user,place,time,lat,lon in its first {HEAD_ROWS} rows, and commas, semicolons, tabs "
            f"or bars between cells. Or use {columns_option('ROLE')}, "
            "where NAME may be a column's number."
        )
    name, roles, width = published or ("numbered columns", {}, max(len(x.cells) for x in head))
    headers = [str(number + 1) for number in range(width)]
    # A title above the data has fewer cells.
    first = next((row for row in head if sum(map(bool, row.cells)) >= min(width, 3)), head[0])
    return TableLayout(
        name, first.line - 1, headers, _with_chosen(roles, options.columns, headers), [], []
    )


def _with_chosen(
    roles: dict[str, int], columns: Mapping[str, str], headers: list[str]
) -> dict[str, int]:
    chosen = {role: _position(role, name, headers) for role, name in columns.items()}
    kept = {role: i for role, i in roles.items() if i not in chosen.values()}
    return kept | chosen | _position_roles(chosen)


def _position_roles(roles: Mapping[str, int]) -> dict[str, int]:
    """A geometry gives both coordinates."""
    return dict.fromkeys(("lat", "lon"), roles[GEOMETRY]) if GEOMETRY in roles else {}


def _position(role: str, name: str, headers: list[str]) -> int:
    if name in headers:
        return headers.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(headers):
        return int(name) - 1
    if (key := header_key(name)) and key in (keys := [header_key(x) for x in headers]):
        return keys.index(key)
    raise InputError(f"{role}={name} names none of its columns: {_listed(headers)}.")


def _described(first: Row) -> str:
    """What a file with no known layout seems to be."""
    if len(first.cells) < 2:
        return f"this seems to be plain text, since line {first.line} starts no table"
    if any(re.search(r"\d", cell) for cell in first.cells):  # data, which must not be shown
        return f"line {first.line} starts no table that nextstop knows"
    return (
        "this seems to be a table of something other than locations, "
        f"since line {first.line} names the columns {_listed(first.cells)}"
    )


def _listed(headers: list[str]) -> str:
    return listed(headers[:30])


COLUMBUS = "the layout of Columbus loggers"  # dates as YYMMDD and times as HHMMSS, in UTC
# Header keys that identify a layout, and the roles that their spelling alone would not settle.
_HEADED = {
    COLUMBUS: ("index tag date time latitudens longitudeew", {}),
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
