"""Records of a user's past."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Literal, get_args

from pydantic import WithJsonSchema

from nextstop.core.records.places import LabelledDetails

UserEditKind = Literal[
    "deleted_visit",
    "deleted_check_in",
    "corrected_visit",
    "corrected_mode",
    "deleted_history",
    "named_area",
    "hidden_area",
]
# What deleting a span leaves behind, so that the time outside it stays as it was. None is listed.
RemnantKind = Literal["kept_stop", "kept_gap", "kept_place", "kept_role"]
REMNANTS = get_args(RemnantKind)
EditKind = Literal[UserEditKind, RemnantKind]
Scope = Literal["visit", "spot"]
EvidenceKind = Literal["fixes", "check_in", "export"]


@dataclass(frozen=True)
class VisitRow:
    """What is stored of a visit besides its user and place. Readers' batches have these columns."""

    time_s: int
    offset_s: int  # of local time at the place
    end_s: int | None


@dataclass(frozen=True)
class Stay:
    """A span of time in one spot, found in GPS fixes.

    Attributes:
        start: The arrival, in local time with its offset.
        end: The departure, in local time with its offset. If ongoing, the last fix so far.
        lat: Latitude of its centre, in degrees.
        lon: Longitude of its centre, in degrees.
        ongoing: Whether the fixes end here, so that the user may not have left.
        seen_s: The seconds that fixes cover. The rest is inferred across silences.
    """

    start: datetime
    end: datetime
    lat: float
    lon: float
    ongoing: bool
    seen_s: int


@dataclass(frozen=True)
class Visit(LabelledDetails):
    """One entry of a timeline: a time that a user was at a place.

    Attributes:
        id: The visit's id, which lasts while it grows and when it is corrected.
        place_id: The place's id.
        lat: The place's latitude, in degrees.
        lon: The place's longitude, in degrees.
        time: The arrival, in local time with its offset.
        end: The departure, in local time with its offset. None if that is unknown.
        mined: Whether it was made from a stay in GPS fixes alone.
        sources: What it rests on: any of `fixes`, `check_in`, `export` and `edit`.
    """

    id: str
    place_id: str
    lat: float
    lon: float
    time: datetime
    end: datetime | None
    mined: bool
    sources: list[str]


@dataclass(frozen=True)
class Source:
    """Where some of a visit's evidence came from.

    With neither an import nor a token, it came through the library, or before sources were kept.

    Attributes:
        evidence: Its kind: `fixes`, `check_in` or `export`.
        device: For fixes, the device that recorded them, if it has a name.
        import_id: The import that brought it.
        token_id: The token that sent it, unless that has been revoked.
        name: The imported file's name, or the token's label.
    """

    evidence: EvidenceKind
    device: str | None = None
    import_id: str | None = None
    token_id: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Edit:
    """Something that a user has said about their timeline. It holds until it is undone.

    Attributes:
        id: The edit's id.
        kind: `deleted_visit`, `deleted_check_in`, `corrected_visit`, `corrected_mode`,
            `deleted_history`, `named_area` or `hidden_area`.
        made: When it was made, in UTC.
        time: The start of the visit or span that it is about, in local time with its offset.
        end: The end of that visit or span, if it has one.
        lat: Latitude of the spot that it is about, in degrees.
        lon: Longitude of that spot, in degrees.
        place_id: The place that a visit was corrected to, or that a deleted one was at.
        name: The name or the mode that was given, or else the name of the place or area.
        scope: For a correction, `visit` if it is about that visit alone, or `spot` if other stays
            there follow it.
    """

    id: str
    kind: UserEditKind
    made: datetime
    time: datetime | None
    end: datetime | None
    lat: float | None
    lon: float | None
    place_id: str | None
    name: str | None
    scope: Scope | None = None


@dataclass(frozen=True)
class VisitCorrection:
    """What correcting a visit did.

    Attributes:
        scope: `visit` if it is about that visit alone, or `spot` if other stays there follow it.
        visits_changed: How many visits are now at another place, counting the corrected one.
    """

    scope: Scope
    visits_changed: int


@dataclass(frozen=True)
class TimeSpent:
    """A user's time at one area or place over a period.

    Attributes:
        id: The id of the area or place.
        name: Its name.
        lat: Its latitude, in degrees.
        lon: Its longitude, in degrees.
        hours: The time there that lies in the period. A check-in alone adds none.
        visits: How many visits there touch the period.
    """

    id: str
    name: str | None
    lat: float
    lon: float
    hours: float
    visits: int


@dataclass(frozen=True)
class Fix:
    """One GPS reading.

    Attributes:
        device: What recorded it. Empty if that is not known.
        time: When, in UTC.
        lat: Latitude, in degrees.
        lon: Longitude, in degrees.
        accuracy_m: How far off it may be, if the device said.
    """

    device: str
    time: datetime
    lat: float
    lon: float
    accuracy_m: float | None


# In the API's schema a plain array, which more tools understand than a tuple's `prefixItems`.
LatLon = Annotated[
    tuple[float, float],
    WithJsonSchema({"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}),
]


@dataclass(frozen=True)
class Overview:
    """How much history a user has.

    Attributes:
        user: Their id.
        visits: How many visits their timeline has.
        fixes: How many GPS fixes are stored.
        first_day: The first local day with data.
        last_day: The last.
        position: The latitude and longitude of the last visit.
        zone: The time zone there.
    """

    user: str
    visits: int
    fixes: int
    first_day: date | None
    last_day: date | None
    position: LatLon | None
    zone: str | None


@dataclass(frozen=True)
class VisitArea:
    """The area that a visit lies in.

    Attributes:
        name: Its name.
        is_named: Whether the user gave it that name.
        hidden: Whether the user has hidden it.
    """

    name: str
    is_named: bool
    hidden: bool


@dataclass(frozen=True)
class Stored:
    """What became of some check-ins or fixes.

    Attributes:
        added: Those that were new.
        duplicate: Those that were stored already.
        skipped: Those that could not be used.
    """

    added: int
    duplicate: int
    skipped: int


@dataclass(frozen=True)
class Day:
    """One local day of a user's.

    Attributes:
        day: Its date.
        track: Lines to draw: cleaned, thinned, and broken at silences.
        stays: The stays that touch it.
        visits: The visits that touch it.
        areas: The area of each visit, by the visit's id.
        previous_day: The nearest earlier day that has data.
        next_day: The nearest later one.
    """

    day: date
    track: list[list[LatLon]]
    stays: list[Stay]
    visits: list[Visit]
    areas: dict[str, VisitArea]
    previous_day: date | None
    next_day: date | None


@dataclass(frozen=True)
class SpanContents:
    """What deleting a span would remove.

    Attributes:
        since: Its start, with a zone.
        until: The first moment after it.
        fixes: How many GPS fixes lie in it.
        visit_count: How many visits would be deleted or cut.
        visits: The first few of those.
    """

    since: datetime
    until: datetime
    fixes: int
    visit_count: int
    visits: list[Visit]
