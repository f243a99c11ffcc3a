"""What a person likes, and how they choose where to go when nothing is planned."""

from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from nextstop.simulation.categories import CATEGORIES, TASTE_GROUPS
from nextstop.simulation.places import Place

# Outings keep clear of a person's habit places, so that every visit to that spot is the habit's.
HABIT_CLEARANCE_M = 100
FAVOURITES = 15


def group_tastes(places: Sequence[Place], rng: Random) -> list[np.ndarray]:
    """Each group's liking for each place.

    Groups favour particular places as well as categories, which only shared visitors reveal.
    """
    return [
        np.array(
            [(3 if p.category in liked else 1) * (8 if rng.random() < 0.2 else 1) for p in places]
        )
        for liked in TASTE_GROUPS
    ]


class Chooser:
    """One person's unplanned choices: mostly somewhere they know, sometimes somewhere new."""

    def __init__(
        self, places: Sequence[Place], taste: np.ndarray, avoid: Iterable[Place], rng: Random
    ) -> None:
        self._places, self._rng = places, rng
        self._points = np.array([complex(p.east_m, p.north_m) for p in places])
        self._categories = np.array([p.category for p in places])
        self._opens, self._closes = np.array([CATEGORIES[p.category].hours for p in places]).T
        self._appeal = taste * np.array(
            [p.popularity * CATEGORIES[p.category].appeal * rng.uniform(0.5, 1.5) for p in places]
        )
        for place in avoid:
            self._appeal[self._distances_m(place) < HABIT_CLEARANCE_M] = 0
        self._options: dict[tuple[int, tuple[str, ...]], np.ndarray] = {}
        self._curiosity = rng.uniform(0.12, 0.3)
        self._known = np.zeros(len(places), dtype=bool)
        self._known[rng.choices(range(len(places)), self._appeal.tolist(), k=FAVOURITES)] = True

    def choose(
        self, origin: Place, minute: float, reach_m: float, categories: tuple[str, ...] = ()
    ) -> Place | None:
        """An open place, or None. Its chance falls by a factor of e for each `reach_m` away."""
        weights = self._open(int(minute // 60), categories) * np.exp(
            self._distances_m(origin) / -reach_m
        )
        if self._rng.random() >= self._curiosity:
            # Strange places keep a little weight, for when nothing familiar is near.
            weights *= np.where(self._known, 1, 0.01)
        else:
            weights *= np.where(self._known, 0.2, 1)
        totals = weights.cumsum()
        if totals[-1] == 0:
            return None
        index = int(totals.searchsorted(self._rng.random() * totals[-1], side="right"))
        self._known[index] = True
        return self._places[index]

    def _open(self, hour: int, categories: tuple[str, ...]) -> np.ndarray:
        if (hour, categories) not in self._options:
            allowed = (self._opens <= hour) & (hour < self._closes)
            if categories:
                allowed &= np.isin(self._categories, categories)
            self._options[hour, categories] = self._appeal * allowed
        return self._options[hour, categories]

    def _distances_m(self, origin: Place) -> np.ndarray:
        return np.asarray(np.abs(self._points - complex(origin.east_m, origin.north_m)))
