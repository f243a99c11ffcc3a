"""What the engine takes and gives."""

from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    """Something to recommend. A private place is shown only to those who have been there."""

    id: str
    name: str | None
    category: str | None
    lat: float
    lon: float
    zone: str
    private: bool

    def merged_with(self, other: "Place") -> "Place":
        """This place, with its gaps filled from the other. Once private, always private."""
        return self._replace(
            name=self.name or other.name,
            category=self.category or other.category,
            private=self.private or other.private,
        )


@dataclass(frozen=True)
class Recommendation:
    """One suggested place.

    `score` orders one list and means nothing across lists. `probability` is the chance that the
    very next visit is here, whatever the filters. `distance_m` is from `near` or else from the
    last visit, and None when there is neither.
    """

    place_id: str
    name: str | None
    category: str | None
    lat: float
    lon: float
    score: float
    distance_m: float | None
    is_new: bool
    reasons: list[str]
    probability: float | None
