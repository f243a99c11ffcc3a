"""The types that requests and replies are built from."""

import dataclasses
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar
from urllib.parse import unquote

from fastapi import Depends, Path, Query
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
)

from nextstop.core import checks, limits
from nextstop.core.errors import InputError
from nextstop.core.fields import fields_of
from nextstop.server import settings

T = TypeVar("T")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def decoded(segment: str) -> str:
    """Paths are routed undecoded, so an id in one is decoded here."""
    return checks.identifier("it", unquote(segment))


def _as_text(value: object) -> object:
    if not isinstance(value, str) or value[4:5] != "-":
        raise InputError("it must be an ISO 8601 time, such as 2026-05-08T19:00:00-04:00.")
    return value


def _believable(moment: datetime) -> datetime:
    checks.moment_s("it", moment, "UTC")
    return moment


PathId = Annotated[str, Path(), AfterValidator(decoded)]
Id = Annotated[
    str,
    Field(min_length=1, max_length=limits.MAX_ID_LENGTH),
    AfterValidator(lambda v: checks.identifier("it", v)),
]
Text = Annotated[
    str, Field(max_length=limits.MAX_TEXT_LENGTH), AfterValidator(lambda v: checks.text("it", v))
]
Flag = Annotated[bool, Field(strict=True)]
Latitude = Annotated[float, Field(ge=-90, le=90, strict=True)]
Longitude = Annotated[float, Field(ge=-180, le=180, strict=True)]
Near = Annotated[tuple[Latitude, Longitude], Field(description="`[lat, lon]`")]
RadiusKm = Annotated[float, Field(gt=0, le=settings.MAX_RADIUS_KM, strict=True)]
PlaceIds = Annotated[list[Id], Field(max_length=limits.MAX_PLACE_IDS, fail_fast=True)]
FriendIds = Annotated[list[Id], Field(max_length=limits.MAX_GROUP, fail_fast=True)]
ListLength = Annotated[int, Field(ge=1, le=settings.MAX_RECOMMENDATIONS, strict=True)]
Offset = Annotated[int, Field(ge=0, le=limits.MAX_RECOMMENDATIONS, strict=True)]
LocalMoment = Annotated[
    datetime,
    BeforeValidator(_as_text),
    AfterValidator(_believable),
    Field(description="With no zone, local time where the user then was."),
]


def body_of(record: type, without: Collection[str] = (), **stricter: Any) -> Any:
    """A request body with a dataclass's fields and defaults, and the API's limits on each."""
    defaults = {field.name: field.default for field in dataclasses.fields(record)}
    fields: dict[str, Any] = {}
    for name, kind, is_optional in fields_of(record):
        if name not in without:
            kind = stricter.get(name) or {str: Text, bool: Flag}.get(kind, kind)
            default = ... if defaults[name] is dataclasses.MISSING else defaults[name]
            fields[name] = kind | None if is_optional else kind, default
    return create_model(record.__name__, __base__=Body, **fields)


class Items(BaseModel, Generic[T]):
    if TYPE_CHECKING:
        items: Sequence[T]
    else:  # Pydantic checks and encodes any other sequence in Python, item by item
        items: list[T]


class Suggestions(Items[T], Generic[T]):
    model: str = Field(description="The one that answered: `counting` if that had to stand in.")


class Page(Items[T], Generic[T]):
    next_offset: int | None = Field(description="The next page's `offset`; null on the last.")


class Paging(Body):
    limit: int = Field(default=100, ge=1, le=settings.MAX_PAGE, strict=True)
    offset: int = Field(default=0, ge=0, le=10**9, strict=True)

    def of(self, everything: Sequence[T]) -> Page[T]:
        return self.fetched(everything[self.offset : self.offset + self.limit + 1])

    def fetched(self, found: Sequence[T]) -> Page[T]:
        """`found` starts at the offset, and holds one more than the limit if there are more."""
        following = self.offset + self.limit if len(found) > self.limit else None
        return Page(items=found[: self.limit], next_offset=following)


async def _paging(
    limit: Annotated[int, Query(ge=1, le=settings.MAX_PAGE)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Paging:
    return Paging(limit=limit, offset=offset)


Paged = Annotated[Paging, Depends(_paging)]
