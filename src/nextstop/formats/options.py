"""The options of an import.

Messages reach the terminal, Python and HTTP alike, so they give an option's name and then its flag.
"""

import codecs
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

from nextstop.core.errors import InputError
from nextstop.core.geo import BoundingBox
from nextstop.core.limits import MAX_ID_LENGTH, MAX_TAGS
from nextstop.core.local_time import zone_named
from nextstop.core.places.tags import KINDS_KEY, STANDARD, checked_key
from nextstop.core.records.guide import FeedbackKind
from nextstop.core.records.ingest import Choice
from nextstop.core.records.places import PLACE_DETAILS

USER_OPTION = "the user option (--user)"
DEVICE_OPTION = "the device option (--device)"
TIMEZONE_OPTION = "the timezone option (--timezone)"
DATE_ORDER_OPTION = "the date_order option (--date-order)"
BOX_OPTION = "the box option (--box)"
ENCODING_OPTION = "the encoding option (--encoding)"
TAGS_OPTION = "the tags option (--tag)"
EVENTS_OPTION = "the events option (--event)"
EVENT_MEANINGS = "visit", *get_args(FeedbackKind), "skip"
ANY_EVENT = "*"
MAX_NAMED_TAGS = MAX_TAGS - len(STANDARD)

DateOrder = Literal["dmy", "mdy"]
ROLES = (
    *("user", "place", "time", "date", "lat", "lon", "geometry"),
    *PLACE_DETAILS,
    *("closed", "private", "offset", "split", "target", "end", "device", "accuracy"),
    *("event", "value", "event_id", "request_id"),
    *STANDARD,
)


@dataclass(frozen=True)
class ImportOptions:
    """What a caller can say about a file or frame that it does not say itself.

    `import_file`, `import_files`, `import_frame`, `evaluate` and `reproduce` take these as keyword
    arguments. A value that cannot be used raises `InputError`.

    Attributes:
        user: Whose rows these are. It replaces the file's one user; several are an error.
        device: What recorded the fixes. It replaces the file's devices.
        timezone: The zone of times that have none, such as `Europe/Paris` or `UTC`. By default
            such a time is local time where it was taken.
        columns: For each role, such as `time`, the header of its column or its number from 1.
        date_order: `dmy` or `mdy`, for when no row settles whether 3/4/2012 is in April or March.
        box: Take only a catalogue's places within these edges: south, west, north and east, in
            degrees. They may be one text with commas. Visits and fixes are never cut.
        keep_duplicates: Add each of the file's places, even one that is the same as another.
        public_places: Say that a log's places are public, whatever their categories. Homes and
            places that are marked private stay so.
        encoding: The encoding of text files, such as `cp1251` or `shift_jis`. By default it is
            detected.
        tags: Further columns or properties to keep as [tags](tags.md), which users can read.
            The standard ones, such as `cuisine` and `price`, need not be named. The names may be
            one text with commas.
        events: For each word of a column of events, what it means: `visit`, a kind of feedback or
            `skip`. The word `*` stands for all that are not known. The pairs may be one text, as
            in `order=booking,scroll=skip`.
    """

    user: str | None = None
    device: str | None = None
    timezone: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    box: Sequence[float] | str | None = None
    keep_duplicates: bool = False
    encoding: str | None = None
    public_places: bool = False
    tags: Sequence[str] = ()
    events: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From keyword arguments, of which None leaves the default."""
        return cls(**{name: value for name, value in options.items() if value is not None})

    def __post_init__(self) -> None:
        if self.user is not None and not 0 < len(self.user.strip()) <= MAX_ID_LENGTH:
            raise InputError(f"{USER_OPTION} needs an id of 1 to {MAX_ID_LENGTH} characters.")
        if self.device is not None and len(self.device) > MAX_ID_LENGTH:
            raise InputError(f"{DEVICE_OPTION} takes at most {MAX_ID_LENGTH} characters.")
        if self.timezone is not None and not is_zone(self.timezone):
            raise InputError(
                f"{self.timezone!r} is not a time zone. "
                f"Give {TIMEZONE_OPTION} a name such as Europe/Paris or UTC.",
                "timezone",
            )
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"a column has no role {role!r}. The roles: {', '.join(ROLES)}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"{DATE_ORDER_OPTION} is dmy (day first) or mdy (month first).")
        if self.encoding is not None and not _is_encoding(self.encoding):
            raise InputError(
                f"{self.encoding!r} is not an encoding of text. "
                f"Give {ENCODING_OPTION} a name such as cp1251 or utf-8.",
                "encoding",
            )
        box_of(self.box)
        object.__setattr__(self, "tags", _tag_names(self.tags))
        object.__setattr__(self, "events", _event_meanings(self.events))


def _event_meanings(given: object) -> dict[str, str]:
    if isinstance(given, str):
        given = dict(pair.partition("=")[::2] for pair in given.split(",") if pair)
    if not isinstance(given, Mapping) or not all(x in EVENT_MEANINGS for x in given.values()):
        message = f"{EVENTS_OPTION} gives each word one of {', '.join(EVENT_MEANINGS)}."
        raise InputError(message, "events")
    return {str(word): meaning for word, meaning in given.items()}


def _tag_names(given: object) -> tuple[str, ...]:
    names = list(filter(None, given.split(","))) if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set | frozenset) or len(names) > MAX_NAMED_TAGS:
        raise InputError(
            f"{TAGS_OPTION} takes the names of up to {MAX_NAMED_TAGS} columns.", "tags"
        )
    if KINDS_KEY in [checked_key("tags", name) for name in names]:
        message = f"A place's kinds follow from its categories, so {TAGS_OPTION} cannot name them."
        raise InputError(message, "tags")
    return tuple(names)


def box_of(edges: Sequence[float] | str | None) -> BoundingBox | None:
    if edges is None:
        return None
    with suppress(TypeError, ValueError):
        box = BoundingBox(*map(float, edges.split(",") if isinstance(edges, str) else edges))
        if -90 <= box.south < box.north <= 90 and abs(box.west) <= 180 and abs(box.east) <= 180:
            return box
    raise InputError(
        f"{BOX_OPTION} takes SOUTH,WEST,NORTH,EAST in degrees, as in 60.1,24.8,60.3,25.1.", "box"
    )


def columns_option(*roles: str, value: str = "NAME") -> str:
    return f"the columns option ({' '.join(f'--column {role}={value}' for role in roles)})"


def naming_advice(*roles: str) -> str:
    """An upload has no columns option, so the remedy that everyone has comes first."""
    headers = " and ".join(map(repr, roles))
    return f"Put {headers} in the header, or use {columns_option(*roles)}."


def choice_asked(error: str) -> Choice | None:
    """The option that an error asks for, of those that someone who uploads a file can choose."""
    if DATE_ORDER_OPTION in error:
        return "date_order"
    return "timezone" if TIMEZONE_OPTION in error else None


def without_options(message: str) -> str:
    """The message for someone who uploaded the file, and so has no flags to pass."""
    option = r"the \w+ option \(--[^)]*\)"
    message = re.sub(f"as {option} says", "as you chose", message)
    # A clause that offers an option, and then a whole sentence that does.
    message = re.sub(rf"(, or (use|set|choose|import)|;)[\w ]* {option}[^.]*", "", message)
    return re.sub(rf"(?<=\.) [A-Z][\w ,']*{option}[^.]*\.", "", message)


def _is_encoding(name: str) -> bool:
    """Python's codecs also include ones for host names and escapes, which are not for files."""
    try:
        "".encode(name, "replace")
        return not re.search("escape|punycode|charmap", codecs.lookup(name).name)
    except (LookupError, TypeError, ValueError):
        return False


def is_zone(name: str) -> bool:
    try:
        zone_named(name)
    except (KeyError, ValueError, OSError):
        return False
    return True
