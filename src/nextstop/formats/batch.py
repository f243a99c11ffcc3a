"""What every reader gives the store."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from nextstop.core.frames import schema_of
from nextstop.core.geo import Position
from nextstop.core.history.legs import LegRow
from nextstop.core.history.timeline import EditRow
from nextstop.core.places.listings import Listing, Origin, place_from, stated
from nextstop.core.records.guide import FeedbackKind, StoredKind
from nextstop.core.records.history import VisitRow
from nextstop.core.records.ingest import Skipped
from nextstop.core.records.places import Place

# `names` and `tags` hold JSON, and `closed` is null where the file does not say.
PLACE_SCHEMA = pl.Schema(
    {**schema_of(Place, derived=False), "names": pl.String(), "tags": pl.String()}
)
del PLACE_SCHEMA["withdrawn"]
VISIT_SCHEMA = pl.Schema({"user": pl.String(), "place": pl.String(), **schema_of(VisitRow)})
FIX_SCHEMA = pl.Schema(
    {
        "user": pl.String(),
        "device": pl.String(),  # empty when unknown
        "time_ms": pl.Int64(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "accuracy_m": pl.Float32(),  # null when unknown
    }
)

VARIANT_MARK = "\x1f"  # after an id, and before a number, for a second place with that id
# Given place ids, returns those that are already stored.
KnownPlaces = Callable[[list[str]], Sequence[Place]]


class ExportedEdit(NamedTuple):
    user: str
    edit: EditRow
    place: Place | None = None  # in the stead of the edit's key, which means nothing here


class ExportedFeedback(NamedTuple):
    user: str
    place: Place
    kind: StoredKind
    made_s: int  # 0 where it is not known
    value: float | None = None  # of a rating


class Event(NamedTuple):
    """Feedback of any kind."""

    user: str
    place_id: str
    kind: FeedbackKind
    time_s: int  # 0 for the clock
    value: float | None = None  # of a rating
    client_id: str | None = None
    cited: str | None = None  # what made its list. In `Batch.events`, the unchecked `request_id`


class ExportedEvent(NamedTuple):
    user: str
    place: Place
    event: Event


class ExportedPlan(NamedTuple):
    user: str
    name: str
    made_s: int  # 0 where it is not known
    stops: list[tuple[Place, int, int, int]]  # with the arrival, and minutes of stay and of travel


class SavedPlace(NamedTuple):
    """A place that the user saved or rated in another app."""

    user: str
    name: str
    at: Position | None
    address: str | None
    made_s: int  # 0 where it is not known
    rating: float | None  # from 1 to 5, or None for a save
    line: int | None


class ListedPlace(NamedTuple):
    user: str
    place: Place


class AddedFriend(NamedTuple):
    """The user's own side of a friendship."""

    user: str
    friend: str
    is_ended: bool = False


class KeptStay(NamedTuple):
    user: str
    device: str
    values: Mapping[str, float]  # any fields of `core.tracks.STAY`


# From nextstop's own export, what cannot be derived from its fixes and visits.
Exported = (
    ExportedEdit
    | ListedPlace
    | KeptStay
    | AddedFriend
    | ExportedFeedback
    | ExportedEvent
    | ExportedPlan
)


@dataclass
class Batch:
    """Places, fixes, and visits to places of this batch, of an earlier one or of the store."""

    # One row for each id: in order of first appearance or, for a long log, of the map.
    places: pl.DataFrame = field(default_factory=PLACE_SCHEMA.to_frame)
    is_catalogue: bool = False  # from a places file, whose details replace the stored ones
    is_map: bool = False  # a catalogue of OpenStreetMap's objects with all of their tags
    is_shared: bool = False  # from a log of many users, whose places are nobody's own
    # Each user's are in file order, with split, target and check_in_id if the file has them.
    visits: pl.DataFrame = field(default_factory=VISIT_SCHEMA.to_frame)
    fixes: pl.DataFrame = field(default_factory=FIX_SCHEMA.to_frame)  # in file order, with repeats
    events: list[Event] = field(default_factory=list)  # at places like those of visits
    friend_pairs: list[tuple[str, str]] = field(default_factory=list)  # both have agreed
    # The rest come with a file's last batch.
    edits: list[Exported] = field(default_factory=list)
    saved: list[SavedPlace] = field(default_factory=list)
    legs: list[tuple[str, LegRow]] = field(default_factory=list)  # each with its user
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread_files: dict[str, str] = field(default_factory=dict)  # of a folder or archive, and why

    @property
    def has_only_fixes(self) -> bool:
        has_others = self.edits or self.saved or self.friend_pairs or self.events
        return not (self.places.height or self.visits.height or has_others)

    @property
    def origin(self) -> Origin:
        return "map" if self.is_map else "file" if self.is_catalogue else "log"

    def listings(self, start: int = 0, count: int | None = None) -> list[Listing]:
        found = []
        for row in self.places.slice(start, count).iter_rows(named=True):
            row |= {x: row[x] and json.loads(row[x]) for x in ("names", "tags")}
            found.append(Listing(row["id"], self.origin, stated(row), row["private"]))
        return found

    def place_records(self, start: int = 0, count: int | None = None) -> list[Place]:
        listed = (x for x in self.listings(start, count) if not x.is_only_a_closure)
        return [place_from(x.id, [x], x.private, {}, None) for x in listed]
