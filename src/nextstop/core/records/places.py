"""Records of places."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any

from nextstop.core.fields import DERIVED, OMITTED, names_of, values_of
from nextstop.core.places.kinds import Kind, kind_of, label_of
from nextstop.core.places.tags import Tags, overlaid


@dataclass(frozen=True, kw_only=True)
class PlaceDetails:
    """What describes a place wherever it is shown.

    A field added here becomes a column of the store, is read from the table column, GeoJSON
    property or OpenStreetMap tag of that name, and appears in the API and in exports.

    Attributes:
        name: What the place is called.
        category: What it is, in the words of the data that brought it.
        opening_hours: Its stated hours, in OpenStreetMap's syntax, such as `Mo-Fr 09:00-17:00`.
        address: Its street address, on one line.
        website: The address of its web page. It starts with `http://` or `https://`.
    """

    name: str | None = None
    category: str | None = None
    opening_hours: str | None = None
    address: str | None = None
    website: str | None = None


PLACE_DETAILS = names_of(PlaceDetails)
# These do not tell one place from another, and are read from lists of places, never from visits.
FURTHER_DETAILS = tuple(x for x in PLACE_DETAILS if x not in ("name", "category"))
LOCAL_NAME = "local"  # among a place's names, the key of the one that is used on the spot


@dataclass(frozen=True, kw_only=True)
class LabelledDetails(PlaceDetails):
    """A place's details, with what is derived from them and never stored.

    Attributes:
        kind: One of the sixteen [kinds](kinds.md), such as `food`. None if it has no category.
        label: The category as people read it, such as "Fast food". None if it has no category.
    """

    # Not `init=False`, which pydantic would leave out of the API's replies.
    kind: Kind | None = field(default=None, compare=False, metadata=DERIVED)
    label: str | None = field(default=None, compare=False, metadata=DERIVED)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", kind_of(self.category))
        object.__setattr__(self, "label", label_of(self.category))


@dataclass(frozen=True, kw_only=True)
class OpenState:
    """What a place's [hours](hours.md) say of the moment that a list or search is for.

    These are never stored. All are None for a place that comes from anywhere else.

    Attributes:
        is_open: Whether it is open then. None if its hours are missing or leave that in doubt.
        open_until: If it is open, when its stated hours end, in local time with its offset. None
            if they state no end, or it is over a week away.
        holiday: The name of that day's public holiday, if the place states hours and they do not
            mention it. `is_open` then goes by its usual hours, which may not hold.
    """

    is_open: bool | None = field(default=None, compare=False, metadata=DERIVED)
    open_until: datetime | None = field(default=None, compare=False, metadata=DERIVED)
    holiday: str | None = field(default=None, compare=False, metadata=DERIVED)


@dataclass(frozen=True)
class Place(OpenState, LabelledDetails):
    """Something to recommend.

    Attributes:
        id: The id that the data gave it, or else one made from its name and position.
        lat: Latitude, in degrees.
        lon: Longitude, in degrees.
        zone: The IANA time zone there, such as `Europe/Paris`.
        private: Whether it is shown only to those who have been there.
        closed: Whether it has closed for good. It keeps its visits, and is never suggested.
        withdrawn: Whether the operator has taken it out of everyone's suggestions and searches.
        names: Its names by language, such as `en`, with `local` for the one used on the spot.
            Empty if the catalogue gives it only one.
        tags: What is known of it, such as `{"cuisine": ["sushi"], "price": 2}`. Each key has a list
            of texts or a number. See the [standard keys](tags.md).
        outline: For a large place such as a park, its edge in well-known text (WKT). Else None.
    """

    id: str
    lat: float
    lon: float
    zone: str
    private: bool
    closed: bool = False
    withdrawn: bool = False
    names: dict[str, str] = field(default_factory=dict, hash=False)
    tags: Tags = field(default_factory=dict, hash=False)
    outline: str | None = None

    def merged_with(self, other: "Place") -> "Place":
        """This place, with its gaps filled from the other. Once private, always private."""
        details: dict[str, Any] = {x: getattr(self, x) or getattr(other, x) for x in PLACE_DETAILS}
        details |= {
            "tags": overlaid(other.tags, self.tags),
            "outline": self.outline or other.outline,
        }
        return replace(self, private=self.private or other.private, **details)

    def shown(self) -> dict[str, Any]:
        """The fields that a visit or a recommendation takes from its place."""
        position = {"place_id": self.id, "lat": self.lat, "lon": self.lon}
        return position | values_of(self, PlaceDetails)


@dataclass(frozen=True)
class PlaceChange:
    """What came of correcting or withdrawing a place.

    Attributes:
        place: The place as it is now.
        changed: The fields that have new values.
        not_applied: Each field that was asked for and has no effect, with the reason.
    """

    place: Place
    changed: list[str]
    not_applied: dict[str, str]


@dataclass(frozen=True)
class PlaceCorrection:
    """A place that the operator has corrected or withdrawn.

    Attributes:
        place: The place as it is now.
        fields: The fields that no import changes.
    """

    place: Place
    fields: list[str]


@dataclass(frozen=True)
class PlacesStored:
    """What came of adding places.

    Attributes:
        added: Those that were new.
        updated: Those that changed.
        not_applied: By place and field, why a value has no effect. None if all have.
    """

    added: int
    updated: int
    not_applied: dict[str, dict[str, str]] | None = field(default=None, metadata=OMITTED)


@dataclass(frozen=True)
class LabelledCategory:
    """A category, as a filter would show it.

    Attributes:
        category: As the catalogue spells it.
        kind: Its kind.
        label: The category as people read it.
    """

    category: str
    kind: Kind | None
    label: str | None


@dataclass(frozen=True)
class PlaceLanguage:
    """The language of places' names.

    Attributes:
        language: Its code, or None for local names.
        renamed: How many places a change of it renamed.
    """

    language: str | None
    renamed: int | None = field(default=None, metadata=OMITTED)


@dataclass(frozen=True)
class OpeningDay:
    """A place's hours on one local day. With no `times` and no doubt, it is shut all day.

    Attributes:
        day: The date.
        times: When it is open, such as `11:00-14:30`. A night belongs to the day that it began.
        in_doubt: Whether it may be open at other times too.
        holiday: The name of a public holiday on that day.
    """

    day: date
    times: list[str]
    in_doubt: bool
    holiday: str | None


@dataclass(frozen=True)
class TagCount:
    """How many places have a tag, as a filter's chip would show it.

    Attributes:
        key: The tag's key, for `where`. `kinds` and `categories` are among them.
        value: One value of it. None for a key whose numbers are too many to list, such as `rating`.
        count: How many of the places have it.
        least: With no `value`, the lowest of the numbers.
        most: With no `value`, the highest.
    """

    key: str
    value: str | int | float | None
    count: int
    least: float | None = None
    most: float | None = None
