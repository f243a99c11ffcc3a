"""What the requests and replies of all routes have in common."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import unquote

from fastapi import Path
from pydantic import AfterValidator, BaseModel, Field

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.records.guide import Wish
from nextstop.operations.arguments import STRICT

T = TypeVar("T")


class Body(BaseModel):
    model_config = STRICT


def in_path(name: str, segment: str) -> str:
    """Paths are routed undecoded, so an id in one is decoded here."""
    return checks.identifier(name, unquote(segment))


PathId = Annotated[str, Path(), AfterValidator(lambda segment: in_path("it", segment))]


def refusal(problem: Mapping[str, Any], skip: int = 0) -> InputError:
    """For one of Pydantic's errors, whose location may begin with parts to `skip`."""
    where = problem["loc"][skip:] if problem["type"] != "json_invalid" else ()
    # Pydantic also names the member of a union that it tried first, such as a position's tuple.
    parts = (part for part in map(str, where) if not part.startswith("tuple["))
    field = ".".join(parts)[:200] or "body"
    return InputError(f"{field}: {problem['msg'].removeprefix('Value error, ')}", field)


class Items(BaseModel, Generic[T]):
    items: list[T]


class Suggestions(Items[T], Generic[T]):
    model: str = Field(description="The one that answered: `counting` if that had to stand in.")
    request_id: str | None = Field(
        None, description="For events to cite. A plan has none.", exclude_if=lambda x: x is None
    )
    understood: Sequence[Wish] = Field(
        (), description="What `text` was taken to ask for.", exclude_if=lambda x: not x
    )
    emptied_by: Wish | None = Field(
        None, description="The wish that left the list empty.", exclude_if=lambda x: x is None
    )


class Page(Items[T], Generic[T]):
    next_offset: int | None = Field(description="The next page's `offset`; null on the last.")
