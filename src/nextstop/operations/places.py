"""Reading, searching and curating places."""

from typing import Annotated, Any

from nextstop.core.limits import MAX_COUNTED_KM
from nextstop.core.records.places import (
    LabelledCategory,
    OpeningDay,
    Place,
    PlaceChange,
    PlaceCorrection,
    PlaceLanguage,
    PlacesStored,
    TagCount,
)
from nextstop.operations.arguments import (
    MAX_PAGE,
    Categories,
    Correction,
    Flag,
    Id,
    Kinds,
    Latitude,
    Longitude,
    Near,
    NewPlaces,
    PlaceIds,
    PlacesTime,
    RadiusKm,
    Text,
    Where,
    Whereabouts,
    between,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own, shared


class PlaceOperations(Door):
    def add_place(
        self,
        place_id: str,
        lat: float,
        lon: float,
        name: str | None = None,
        category: str | None = None,
        private: bool = False,
        opening_hours: str | None = None,
        closed: bool = False,
        **details: Any,
    ) -> dict[str, str] | None:
        """Add a place, or update the one with this id. A detail that is not given is kept.

        Args:
            place_id: An id of your choice.
            lat: Latitude, in degrees.
            lon: Longitude, in degrees. The position (0, 0) is refused.
            name: What the place is called, in at most 500 characters.
            category: What it is, in your own words. A residential one makes the place private.
            private: Show it only to those who have been there. `correct_place` can take that back.
            opening_hours: Its hours in OpenStreetMap's syntax, such as `Mo-Fr 09:00-17:00`.
            closed: Whether it has closed for good. False opens a closed place again.
            **details: Its `address` and `website`, its `names` by language, and its
                [`tags`](tags.md), such as `{"cuisine": ["sushi"], "price": 2}`.

        Returns:
            None, or else each field that was given and has no effect, with the reason.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, name="Corner Cafe", category="Café")
            >>> engine.recommend("ann", near=(48.85, 2.35), radius_km=1)[0].name
            'Corner Cafe'
        """
        details |= {"name": name, "category": category, "opening_hours": opening_hours}
        given = {field: value for field, value in details.items() if value is not None}
        given |= {"id": place_id, "lat": lat, "lon": lon, "private": bool(private) or None}
        return (self.add_places([given | {"closed": closed}]).not_applied or {}).get(place_id)

    @operation("operator", "repeatable", Route("POST /v1/places", body="places"))
    def add_places(self, places: NewPlaces) -> PlacesStored:
        """Add places, or update those with a known id.

        Args:
            places: Each has an `id`, a `lat` and a `lon`, and any other argument of `add_place`.

        Returns:
            How many were added and updated.

        Example:
            >>> engine.add_places([{"id": "pier", "lat": 54.1, "lon": 12.1, "name": "Pier"}]).added
            1
        """
        return self._ask(PlaceOperations.add_places, locals())

    @operation("user", "repeatable", "POST ~/places")
    def add_own_place(self, user: Id, name: Text, lat: Latitude, lon: Longitude) -> Place:
        """Add a private place, for a check-in or a correction to name. It lasts while one does.

        Args:
            user: The user's id.
            name: What they call it. The same name at the same position is the same place.
            lat: Latitude, in degrees.
            lon: Longitude, in degrees.

        Returns:
            The place.

        Example:
            >>> engine.add_own_place("ann", "Allotment", 54.1, 12.1).private
            True
        """
        return self._ask(PlaceOperations.add_own_place, locals())

    @operation("public", "reads", Route("GET /v1/places/{place_id}", "get_place"))
    def place(self, place_id: Id) -> Place:
        """One place, by its own id or by a second catalogue's id for it.

        Args:
            place_id: The place's id.

        Raises:
            NotFoundError: There is no such place.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, opening_hours="Mo-Sa 08:00-18:00")
            >>> engine.place("cafe-17").opening_hours
            'Mo-Sa 08:00-18:00'
        """
        return self._ask(PlaceOperations.place, locals())

    @operation("public", "reads", Route("GET /v1/places/{place_id}/hours", envelope="items"))
    def opening_days(self, place_id: Id, at: PlacesTime | None = None) -> list[OpeningDay]:
        """Give a place's opening hours for a week, day by day.

        Args:
            place_id: The place's id.
            at: A moment of the first day. The default is now.

        Returns:
            Seven days, or none if the place's hours are unknown.

        Raises:
            NotFoundError: There is no such place.

        Example:
            >>> from datetime import datetime
            >>> engine.add_place("cafe-18", 48.853, 2.349, opening_hours="Mo-Sa 08:00-18:00")
            >>> [x.times for x in engine.opening_days("cafe-18", datetime(2024, 3, 16))[:2]]
            [['08:00-18:00'], []]
        """
        return self._ask(PlaceOperations.opening_days, locals())

    @operation("public", "reads", "POST /v1/place-search", is_windowed=True)
    def search_places(
        self,
        text: Text = "",
        n: int = 20,
        *,
        near: Whereabouts | None = None,
        radius_km: RadiusKm | None = None,
        at: PlacesTime | None = None,
        where: Where | None = None,
        kinds: Kinds | None = None,
        categories: Categories | None = None,
        open_only: Flag = False,
        among: PlaceIds | None = None,
        exclude: PlaceIds = (),
        category: Text | None = None,
        user: Id | None = None,
        include_closed: Flag = False,
        offset: int = 0,
    ) -> list[Place]:
        """Find places in the whole catalogue, by their names, categories, cuisines and brands.

        Args:
            text: Words that must all occur. Case, accents and spacing do not matter, and a typo is
                forgiven if nothing else matches.
            n: How many places, at most 1,000.
            near: A position, an area's name, a place's id or a town. Nearer places come earlier.
            radius_km: Only places this close to `near`.
            at: The time that hours are judged for, by default the clock. With no zone, it is local
                time at `near`.
            where: Only places with these tags, as for `discover`.
            kinds: Only places of these [kinds](kinds.md).
            categories: Only places with one of these categories or labels, in any spelling.
            open_only: Only places that are known to be open then.
            among: Only these place ids, at most 10,000.
            exclude: Leave out these place ids, at most 10,000.
            category: Only places of this category, in any spelling of its label.
            user: Search as this user, and so among their private places too.
            include_closed: Also find places that have closed and, with no user, withdrawn ones.
            offset: Pass over this many places first.

        Example:
            >>> engine.add_place("museum", 43.731, 7.425, name="Musée Océanographique")
            >>> [place.id for place in engine.search_places("musee oceano")]
            ['museum']
        """
        return self._ask(PlaceOperations.search_places, locals())

    @operation("public", "reads", Route("POST /v1/tag-counts", envelope="items"))
    def tag_counts(
        self,
        near: Whereabouts,
        radius_km: Annotated[float, between(0.01, MAX_COUNTED_KM)] = 2,
        *,
        where: Where | None = None,
        kinds: Kinds | None = None,
        categories: Categories | None = None,
        user: Id | None = None,
    ) -> list[TagCount]:
        """Count the tags of the places around a position, as for a screen's filter chips.

        Args:
            near: A position, an area's name, a place's id or a town.
            radius_km: How far to count, up to 50.
            where: Count only places with these tags, as for `discover`.
            kinds: Count only places of these [kinds](kinds.md).
            categories: Count only places with one of these categories or labels.
            user: Count this user's own places too.

        Returns:
            The commonest keys first, and for each its 30 commonest values.

        Example:
            >>> engine.add_place("s", 48.85, 2.35, category="Restaurant", tags={"cuisine": "sushi"})
            >>> [(x.value, x.count) for x in engine.tag_counts("s") if x.key == "cuisine"]
            [('sushi', 1)]
        """
        return self._ask(PlaceOperations.tag_counts, locals())

    @operation("user", "reads", Route("POST /v1/place-sample", envelope="items"))
    def sample_places(
        self,
        near: Near,
        radius_km: RadiusKm,
        limit: Annotated[int, between(1, MAX_PAGE)] = MAX_PAGE,
    ) -> list[Place]:
        """Give places from all over a map's view, where a search would give only its middle.

        Args:
            near: The view's centre, as latitude and longitude.
            radius_km: How far it reaches.
            limit: How many to give at most.

        Returns:
            The places. The same ones are chosen as the view moves.

        Example:
            >>> len(engine.sample_places(engine.overview("ann").position, 5, limit=3))
            3
        """
        return self._ask(PlaceOperations.sample_places, locals())

    @operation("user", "reads", Route("GET ~/categories", "list_categories"))
    def categories(self, user: Id) -> list[str]:
        """List the categories of the places around the user.

        Args:
            user: The user's id.

        Returns:
            The categories, the commonest first.

        Example:
            >>> engine.discover("ann")[0].category in engine.categories("ann")
            True
        """
        return self._ask(PlaceOperations.categories, locals())

    @operation("user", "reads", Route("GET ~/category-labels", "list_category_labels"))
    def category_labels(self, user: Id) -> list[LabelledCategory]:
        """List the same categories, each with its kind and its readable label.

        Args:
            user: The user's id.

        Returns:
            The categories, the commonest first.

        Example:
            >>> engine.category_labels("ann")[0].category == engine.categories("ann")[0]
            True
        """
        return self._ask(PlaceOperations.category_labels, locals())

    @operation("operator", "repeatable", Route("PATCH /v1/places/{place_id}", body="changes"))
    def correct_place(self, place_id: Id, **changes: Correction) -> PlaceChange:
        """Correct a place of the catalogue. The correction holds through later imports.

        Args:
            place_id: The place's id.
            **changes: New values for any of `name`, `category`, `opening_hours`, `address`,
                `website`, `lat` with `lon`, `closed`, `private` and `tags`. None clears a text or a
                tag, and tags that are not named stay as they are.

        Raises:
            NotFoundError: There is no such place.
            InputError: The place belongs to a user.

        Example:
            >>> engine.add_place("arena", 35.225, -80.839, name="Arena", category="Apartment")
            >>> engine.correct_place("arena", category="Stadium", private=False).changed
            ['category', 'private']
        """
        return self._ask(PlaceOperations.correct_place, locals())

    @operation("operator", "repeatable", "DELETE /v1/places/{place_id}/correction")
    def undo_place_correction(self, place_id: Id) -> PlaceChange:
        """Let a place follow its sources again. A withdrawal holds, and so does `private=True`.

        Args:
            place_id: The place's id.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, name="Corner Cafe")
            >>> change = engine.correct_place("cafe-17", name=None)
            >>> engine.undo_place_correction("cafe-17").place.name
            'Corner Cafe'
        """
        return self._ask(PlaceOperations.undo_place_correction, locals())

    @operation(
        "operator",
        "repeatable",
        Route("PUT /v1/places/{place_id}/withdrawal", fixed={"withdrawn": True}),
        Route(
            "DELETE /v1/places/{place_id}/withdrawal", "undo_withdrawal", fixed={"withdrawn": False}
        ),
    )
    def withdraw_place(self, place_id: Id, withdrawn: bool = True) -> PlaceChange:
        """Take a place out of everyone's suggestions and searches, whatever later imports say.

        Args:
            place_id: The id of a place of the catalogue. Its visits stay.
            withdrawn: False brings it back.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, name="Corner Cafe")
            >>> engine.withdraw_place("cafe-17").changed
            ['withdrawn']
        """
        return self._ask(PlaceOperations.withdraw_place, locals())

    @operation("operator", "reads", Route("GET /v1/place-corrections", "list_place_corrections"))
    def place_corrections(self) -> list[PlaceCorrection]:
        """The places that were corrected or withdrawn, by id.

        Example:
            >>> engine.place_corrections()
            []
        """
        return self._ask(PlaceOperations.place_corrections, locals())

    def set_place_language(self, language: str | None) -> int:
        """Name places in a language wherever their catalogue can. The choice is stored.

        Args:
            language: A code such as `en` or `pt-BR`, or None for local names.

        Returns:
            How many places were renamed.

        Example:
            >>> engine.add_place("gate", 39.924, 116.393, name="东门", names={"en": "East Gate"})
            >>> engine.set_place_language("en"), engine.place("gate").name
            (1, 'East Gate')
        """
        return self._set_place_language(language).renamed or 0

    @operation("operator", "repeatable", "PUT /v1/place-language")
    def _set_place_language(self, language: Text | None) -> PlaceLanguage:
        """Name places in a language for everyone, wherever their catalogue can.

        Args:
            language: Such as `en` or `pt-BR`, or null for local names.
        """
        return self._ask(PlaceOperations._set_place_language, locals())

    def place_language(self) -> str | None:
        """The language that `set_place_language` chose, or None for local names.

        Example:
            >>> engine.place_language() is None
            True
        """
        return self._get_place_language().language

    @operation("user", "reads", "GET /v1/place-language")
    def _get_place_language(self) -> PlaceLanguage:
        """Give the language in which places are named, or null for local names."""
        return self._ask(PlaceOperations._get_place_language, locals())


class OwnPlace(UserDoor):
    add_own_place = own(PlaceOperations.add_own_place)
    place = shared(PlaceOperations.place)
    opening_days = shared(PlaceOperations.opening_days)
    search_places = shared(PlaceOperations.search_places)
    tag_counts = shared(PlaceOperations.tag_counts)
    sample_places = shared(PlaceOperations.sample_places)
    categories = own(PlaceOperations.categories)
    category_labels = own(PlaceOperations.category_labels)
    place_language = shared(PlaceOperations.place_language)
