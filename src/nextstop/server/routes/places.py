"""The catalogue. A user sees the public places, and the private ones where they have been."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.records.places import Place, PlaceChange, PlaceCorrection, PlaceDetails
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.json_body import BatchRoute
from nextstop.server.http.schemas import (
    Body,
    Flag,
    Id,
    Items,
    Latitude,
    Longitude,
    Near,
    Page,
    Paged,
    Paging,
    PathId,
    RadiusKm,
    Text,
    body_of,
)
from nextstop.server.service import TheEngine

router = APIRouter(prefix="/v1", tags=["Places"], route_class=BatchRoute)


class NewPlace(body_of(PlaceDetails)):  # type: ignore[misc]
    id: Id
    lat: Latitude
    lon: Longitude
    private: Flag = False
    closed: Flag | None = None
    names: dict[Id, Text] | None = Field(default=None, description="By language, such as `en`.")


class OwnPlace(Body):
    name: Text
    lat: Latitude
    lon: Longitude


class Correction(body_of(PlaceDetails)):  # type: ignore[misc]
    lat: Latitude | None = None
    lon: Longitude | None = None
    private: Flag | None = None
    closed: Flag | None = None


class PlacesStored(BaseModel):
    added: int
    updated: int
    not_applied: dict[str, dict[str, str]] | None = Field(
        default=None, description="By place and field, why a value has no effect. Absent if none."
    )


class Language(Body):
    language: Id | None = Field(description="Such as `en` or `pt-BR`; null for local names.")


@dataclass(frozen=True)
class LabelledCategory:
    category: str
    kind: str | None
    label: str | None


class Search(Paging):
    text: Text = Field(default="", description="Words that the names or category must hold.")
    near: Near | None = None
    radius_km: RadiusKm | None = None
    category: Text | None = None
    include_closed: Flag = Field(default=False, description="For an operator, withdrawn ones too.")


class View(Body):
    near: Near
    radius_km: RadiusKm
    limit: int = Field(default=settings.MAX_PAGE, ge=1, le=settings.MAX_PAGE, strict=True)


@router.post("/places", response_model_exclude_none=True)
def add_places(
    _: auth.Operator,
    engine: TheEngine,
    places: Annotated[list[NewPlace], Field(max_length=settings.MAX_BATCH, fail_fast=True)],
) -> PlacesStored:
    """Add places, or update those with a known id."""
    added, updated, reasons = engine.curation.put(
        [x.model_dump(exclude_unset=True) for x in places]
    )
    return PlacesStored(added=added, updated=updated, not_applied=reasons or None)


@router.patch("/places/{place_id}")
def correct_place(
    _: auth.Operator, engine: TheEngine, place_id: PathId, correction: Correction
) -> PlaceChange:
    """Correct a place of the catalogue, in a way that holds through imports. Null clears a text."""
    return engine.correct_place(place_id, **correction.model_dump(exclude_unset=True))


@router.delete("/places/{place_id}/correction")
def undo_place_correction(_: auth.Operator, engine: TheEngine, place_id: PathId) -> PlaceChange:
    """Let the place follow its sources again. A withdrawal holds."""
    return engine.undo_place_correction(place_id)


@router.put("/places/{place_id}/withdrawal")
def withdraw_place(_: auth.Operator, engine: TheEngine, place_id: PathId) -> PlaceChange:
    """Take the place out of everyone's suggestions and searches. Its visits stay."""
    return engine.withdraw_place(place_id)


@router.delete("/places/{place_id}/withdrawal")
def undo_withdrawal(_: auth.Operator, engine: TheEngine, place_id: PathId) -> PlaceChange:
    return engine.withdraw_place(place_id, False)


@router.get("/place-corrections")
def list_place_corrections(
    _: auth.Operator, engine: TheEngine, paging: Paged
) -> Page[PlaceCorrection]:
    """The places that were corrected or withdrawn."""
    return paging.of(engine.place_corrections())


@router.get("/place-language")
def get_place_language(_: auth.Reader, engine: TheEngine) -> Language:
    return Language(language=engine.place_language())


@router.put("/place-language")
def set_place_language(_: auth.Operator, engine: TheEngine, choice: Language) -> Language:
    """Name places in this language for everyone, wherever their catalogue can."""
    engine.curation.set_language(choice.language)
    return Language(language=engine.place_language())


@router.post("/users/{user}/places")
def add_own_place(user: auth.User, engine: TheEngine, place: OwnPlace) -> Place:
    """Add a private place, for a check-in or a correction to name. It lasts while one does."""
    return engine.history.add_own_place(user.id, **vars(place))


@router.post("/place-search")
def search_places(token: auth.Reader, engine: TheEngine, search: Search) -> Page[Place]:
    """Find places by text, by nearness or both. With `near`, the nearest come first."""
    found = engine.places.search(token.user, **{**vars(search), "limit": search.limit + 1})
    return search.fetched(found)


@router.post("/place-sample")
def sample_places(token: auth.Reader, engine: TheEngine, view: View) -> Items[Place]:
    """Places from all over a map's view, where a search would give only its middle."""
    return Items(items=engine.places.sample(**vars(view), viewer=token.user))


@router.get("/places/{place_id}")
def get_place(token: auth.Reader, engine: TheEngine, place_id: PathId) -> Place:
    return engine.places.get(place_id, token.user)


@router.get("/users/{user}/categories")
def list_categories(user: auth.User, engine: TheEngine, paging: Paged) -> Page[str]:
    """The categories of public places around the user, the commonest first."""
    return paging.of(engine.places.categories(engine.days.overview(user.id).position, user.id))


@router.get("/users/{user}/category-labels")
def list_category_labels(
    user: auth.User, engine: TheEngine, paging: Paged
) -> Page[LabelledCategory]:
    """The same categories, each with its kind and its readable label."""
    found = engine.places.categories(engine.days.overview(user.id).position, user.id)
    return paging.of([LabelledCategory(x, kind_of(x), label_of(x)) for x in found])
