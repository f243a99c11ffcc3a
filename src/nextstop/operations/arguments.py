"""The types of arguments. The limits here hold for JSON, and the library checks its own."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from enum import Enum, auto
from typing import Annotated, Any, NotRequired

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    with_config,
)
from typing_extensions import TypedDict

from nextstop.core import checks, limits
from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.places.kinds import KINDS, Kind
from nextstop.core.records.guide import FeedbackKind, RowName
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.core.records.scenarios import VariantModel

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
AS_USER_HEADER = "Nextstop-As-User"  # with an operator key, it gives just that user's rights
MAX_BATCH = 10_000
MAX_PAGE = 1000
MAX_LIST = 100  # places in one answer
MAX_RADIUS_KM = 1000
MAX_FORECAST_DAYS = 62
MAX_DAILY_CAP = 50
CLOCK = r"^([01][0-9]|2[0-3]):[0-5][0-9]$"


class Meaning(Enum):
    """Arguments that are resolved before an operation's function sees them."""

    ID = auto()
    USERS_TIME = auto()  # with no zone, it is by the clocks of where the user then was
    WHEREABOUTS = auto()  # a position, the name of one of the user's areas, or a place's id
    WISHES = auto()  # a request in plain words


def as_json(kind: Any, **constraints: Any) -> GetPydanticSchema:
    """For an argument that the library takes more loosely than JSON does."""
    return GetPydanticSchema(lambda _, schema_of: schema_of(Annotated[kind, Field(**constraints)]))


def list_of(kind: Any, most: int, least: int | None = None) -> GetPydanticSchema:
    return as_json(list[kind], min_length=least, max_length=most, fail_fast=True)


def between(least: float, most: float) -> Any:
    return Field(ge=least, le=most, strict=True)


def _as_text(value: object) -> object:
    if not isinstance(value, datetime) and (not isinstance(value, str) or value[4:5] != "-"):
        raise InputError("it must be an ISO 8601 time, such as 2026-05-08T19:00:00-04:00.")
    return value


def _believable(moment: datetime) -> datetime:
    checks.moment_s("it", moment, "UTC")
    return moment


Id = Annotated[
    str,
    Field(min_length=1, max_length=limits.MAX_ID_LENGTH),
    AfterValidator(lambda value: checks.identifier("it", value)),
    Meaning.ID,
]
Text = Annotated[
    str,
    Field(max_length=limits.MAX_TEXT_LENGTH),
    AfterValidator(lambda value: checks.text("it", value)),
]
Label = Annotated[Text, Field(max_length=100)]
Flag = Annotated[bool, Field(strict=True)]
Latitude = Annotated[float, between(-90, 90)]
Longitude = Annotated[float, between(-180, 180)]
Near = Annotated[Position, as_json(tuple[Latitude, Longitude])]
Whereabouts = Annotated[
    Position | str, as_json(tuple[Latitude, Longitude] | Id), Meaning.WHEREABOUTS
]
Wishes = Annotated[Text, Meaning.WISHES]
Kinds = Annotated[Sequence[str], list_of(Kind, len(KINDS))]
Categories = Annotated[Sequence[str], list_of(Text, limits.MAX_CATEGORIES)]
# The engine checks what is inside these two, and says more than a schema could.
Where = Annotated[Mapping[str, Any], as_json(dict[str, Any], max_length=limits.MAX_TAGS)]
GivenTags = Where
RadiusKm = Annotated[float, Field(gt=0, le=MAX_RADIUS_KM, strict=True)]
PlaceIds = Annotated[Sequence[str], list_of(Id, limits.MAX_PLACE_IDS)]
FriendIds = Annotated[Sequence[str], list_of(Id, limits.MAX_GROUP)]
SeenIds = Annotated[Sequence[str], list_of(Id, limits.MAX_SEEN)]
Rating = Annotated[float, between(1, 5)]
ListLength = Annotated[int, between(1, MAX_LIST)]
Offset = Annotated[int, between(0, limits.MAX_RECOMMENDATIONS)]
Days = Annotated[int, between(1, MAX_FORECAST_DAYS)]
Date = Annotated[date, Field(ge=date(1980, 1, 1), le=date(2099, 12, 31))]
Clock = Annotated[str, Field(pattern=CLOCK)]
# With no zone, it is local time at the place that it is about.
PlacesTime = Annotated[datetime, BeforeValidator(_as_text), AfterValidator(_believable)]
Time = Annotated[PlacesTime, Meaning.USERS_TIME]


@with_config(STRICT)
class NewVisit(TypedDict):
    place_id: Id
    time: PlacesTime
    client_id: NotRequired[
        Annotated[Id | None, Field(validation_alias=AliasChoices("client_id", "id"))]
    ]


@with_config(STRICT)
class UsersVisit(NewVisit):
    user: Id


@with_config(STRICT)
class NewFix(TypedDict):
    time: PlacesTime
    lat: Latitude
    lon: Longitude
    accuracy_m: NotRequired[Annotated[float, Field(strict=True)] | None]
    device: NotRequired[Id | None]


@with_config(STRICT)
class NewEvent(TypedDict):
    place_id: Id
    kind: FeedbackKind
    value: NotRequired[Rating | None]
    time: NotRequired[PlacesTime | None]
    client_id: NotRequired[Id | None]
    request_id: NotRequired[Id | None]


@with_config(STRICT)
class UsersEvent(NewEvent):
    user: Id


@with_config(STRICT)
class _Matching(TypedDict, total=False):
    where: Where | None
    kinds: Kinds | None
    categories: Categories | None


@with_config(STRICT)
class Boost(_Matching):
    times: Annotated[float, between(1 / limits.MAX_BOOST, limits.MAX_BOOST)]
    among: NotRequired[PlaceIds | None]


Boosts = Annotated[Sequence[Mapping[str, Any]], list_of(Boost, limits.MAX_BOOSTS)]


@with_config(STRICT)
class _Rules(_Matching, total=False):
    open_only: Flag
    radius_km: RadiusKm | None
    exclude: PlaceIds
    boost: Boosts


@with_config(STRICT)
class VariantRules(_Rules, total=False):
    model: VariantModel | None


@with_config(STRICT)
class WantedRow(_Rules):
    row: RowName
    n: NotRequired[ListLength]
    text: NotRequired[Text]
    among: NotRequired[PlaceIds | None]
    scenario: NotRequired[Id | None]
    place_id: NotRequired[Id]
    across_kinds: NotRequired[Flag]


Variant = Annotated[Mapping[str, Any], as_json(VariantRules)]
WantedRows = Annotated[Sequence[Mapping[str, Any]], list_of(WantedRow, limits.MAX_ROWS, 1)]


def _place_fields(name: str, **fields: Any) -> Any:
    """With each of a place's details, so that a new one needs no line here."""
    optional = dict.fromkeys(PLACE_DETAILS, Text) | {"closed": Flag, "tags": GivenTags}
    fields = {x: NotRequired[kind | None] for x, kind in optional.items()} | fields
    return with_config(STRICT)(TypedDict(name, fields))  # type: ignore[operator]


_NewPlace = _place_fields(
    "NewPlace",
    id=Id,
    lat=Latitude,
    lon=Longitude,
    private=NotRequired[Flag | None],
    names=NotRequired[dict[Id, Text] | None],
)
NewPlaces = Annotated[Sequence[Mapping[str, Any]], list_of(_NewPlace, MAX_BATCH)]
_POSITION = {"lat": NotRequired[Latitude | None], "lon": NotRequired[Longitude | None]}
Correction = Annotated[
    Any, as_json(_place_fields("Correction", private=NotRequired[Flag | None], **_POSITION))
]
