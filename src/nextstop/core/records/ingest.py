"""Records of imports."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

import numpy as np

from nextstop.core.errors import InputError


@dataclass(frozen=True)
class Import:
    """A file or frame that has been imported.

    Attributes:
        id: The import's id. For an upload, it is the id of its job.
        name: The file's name, without its folder.
        time: When it began, in UTC.
        user: Whose data it brought. None for a catalogue, or for a log of many users.
        users: How many users it brought data for.
        added: How many of its rows were new.
        duplicate: How many were stored already.
    """

    id: str
    name: str
    time: datetime
    user: str | None
    users: int
    added: int
    duplicate: int


@dataclass(frozen=True)
class UndoneImport:
    """What undoing an import removed. What another import also brought stays, and is not counted.

    Attributes:
        fixes: GPS fixes.
        visits: Check-ins, exported visits and stays whose fixes had expired.
        places: Places that went, or that went back to what other sources say of them.
        edits: Edits of timelines.
        feedback: Likes, dislikes, saves, ratings, dismissals and places hidden from friends.
        events: Views, clicks, bookings and showings.
        friendships: Sides of friendships. A pair of friends has two.
        plans: Saved plans.
    """

    fixes: int = 0
    visits: int = 0
    places: int = 0
    edits: int = 0
    feedback: int = 0
    events: int = 0
    friendships: int = 0
    plans: int = 0


@dataclass(frozen=True)
class Skipped:
    """Rows that an import left out for one reason.

    Attributes:
        reason: Why, in words.
        rows: How many.
        first_line: The line of the first, counted from 1. None across several files.
    """

    reason: str
    rows: int
    first_line: int | None


Choice = Literal["date_order", "timezone"]


@dataclass
class ImportReport:
    """What became of the rows of a file or frame. Each row is added, duplicate or skipped.

    Attributes:
        file: The path that was imported.
        id: The import's id, for `undo_import`.
        added: Rows that were new: visits, fixes, friendships, saves and ratings, or the places of a
            catalogue.
        duplicate: Rows that were stored already.
        skipped: Rows that could not be used.
        fixes_added: How many of `added` are GPS fixes.
        places_added: New places, from a catalogue or from visits.
        places_updated: Stored places that changed.
        places_merged: How many of `duplicate` were the same as a place with another id.
        reasons: Why rows were skipped.
        notes: How the file was read, such as its layout and the zone of its times.
        unread_files: For a folder or archive, each file that could not be read, and why.
    """

    file: str
    id: str = ""
    added: int = 0
    duplicate: int = 0
    skipped: int = 0
    fixes_added: int = 0
    places_added: int = 0
    places_updated: int = 0
    reasons: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread_files: dict[str, str] = field(default_factory=dict)
    places_merged: int = 0


@dataclass(frozen=True)
class Job:
    """An upload or a fetch that a server runs in the background.

    Attributes:
        id: Its id, which the import gets too.
        user: Whose it is. None for the operator's.
        state: `waiting`, `running`, `done` or `failed`.
        step: What it is doing.
        progress: How far that step has come, from 0 to 1.
        added: Rows that were new.
        duplicate: Rows that were stored already.
        skipped: Rows that could not be used.
        notes: How the file was read, and why rows were skipped.
        error: Why it failed.
        box: For a fetch, its south, west, north and east.
        name: The name of an uploaded file.
        needs: The option with which to send the file again.
        fixes_added: As in `ImportReport`.
        places_added: As in `ImportReport`.
        places_updated: As in `ImportReport`.
        places_merged: As in `ImportReport`.
        is_over: Whether it is done or has failed.
    """

    id: str
    user: str | None
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    step: str = ""
    progress: float | None = None
    added: int = 0
    duplicate: int = 0
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    box: str | None = None
    name: str | None = None
    needs: Choice | None = None
    fixes_added: int = 0
    places_added: int = 0
    places_updated: int = 0
    places_merged: int = 0

    @property
    def is_over(self) -> bool:
        return self.state in ("done", "failed")


MAX_SIDE_DEG = 1.0


@dataclass(frozen=True)
class Box:
    south: float
    west: float
    north: float
    east: float

    def __post_init__(self) -> None:
        if not (-90 <= self.south < self.north <= 90 and -180 <= self.west < self.east <= 180):
            raise InputError("A box is its south, west, north and east edges, in degrees.", "box")
        if max(self.north - self.south, self.east - self.west) > MAX_SIDE_DEG + 1e-9:
            raise InputError(
                f"A box can be at most {MAX_SIDE_DEG:g}° on a side. For more, import an extract.",
                "box",
            )

    def __str__(self) -> str:
        return ",".join(f"{x + 0.0:.6f}".rstrip("0").rstrip(".") for x in vars(self).values())

    def __iter__(self) -> Iterator[float]:
        return iter(vars(self).values())

    @classmethod
    def around(cls, position: tuple[float, float]) -> Self:
        """The four cells of a fixed grid that meet nearest to the position.

        Everyone within a cell of about 11 km gets the same box, so it tells no more than that.
        """
        row = min(max(round(position[0] * 10), -899), 899)  # in tenths of a degree
        width = min(5, round(1 / math.cos(math.radians(row / 10))))
        column = width * round(position[1] * 10 / width)
        column = min(max(column, width - 1800), 1800 - width)
        return cls((row - 1) / 10, (column - width) / 10, (row + 1) / 10, (column + width) / 10)

    @property
    def is_coarse(self) -> bool:
        return self == self.around(((self.south + self.north) / 2, (self.west + self.east) / 2))

    def holds(self, spots: np.ndarray) -> np.ndarray:
        lat, lon = spots["lat"], spots["lon"]
        inside = (self.south <= lat) & (lat <= self.north) & (self.west <= lon) & (lon <= self.east)
        return np.asarray(inside)


@dataclass(frozen=True)
class Town:
    """A box whose places a user can fetch.

    Attributes:
        box: Its `south`, `west`, `north` and `east` edges, in degrees.
        visits: How many of the user's latest visits lie in it.
        places: How many named places in it the user can be offered already.
    """

    box: Box
    visits: int
    places: int


@dataclass(frozen=True)
class Towns:
    """The boxes whose places a user can fetch.

    Attributes:
        overpass: The host that would see a box. None unless a server has fetching turned on.
        items: The boxes.
    """

    overpass: str | None
    items: list[Town]
