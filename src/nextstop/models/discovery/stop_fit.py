"""Whether a place suits a stop of an outing at a given time, and what counts against it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.local_time import DAY_S
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.kinds import kind_of
from nextstop.core.places.tag_index import hash_of
from nextstop.core.places.timetable import Site, daylight
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.stop_times import (
    NIGHTCLUB,
    SHORTEST_STAY_MINUTES,
    Custom,
    Meal,
    custom_of,
    day_at,
    hour_at,
)
from nextstop.models.discovery.topics import appeal_of, codes_of

# Costs are in logits, as the scores are.
COST_OF_SAME_TOPIC, COST_OF_DOUBT, COST_OF_HURRY, COST_OF_DARKNESS = 0.7, 0.7, 1.0, 2.0
COST_OF_A_MINOR_PLACE, COST_OF_A_PARK_AS_CULTURE, COST_OF_A_CLUB_FOR_DRINKS = 1.0, 4.0, 3.0
SNACK_MINUTES = 30
_FAME = np.array([hash_of("fame")])

# For a position and a radius in metres, rankings of the places that will do.
Guides = Callable[[Position | None, float | None], Sequence[Guide]]


class Stop(NamedTuple):
    """What is wanted at one stop."""

    words: str
    guides: Guides
    kind: str | None = None  # that the place must first of all be
    kept: int | None = None
    around: Position | None = None  # if not the stop before
    at_s: int | None = None  # its own time
    from_s: int = 0
    meal: Meal | None = None
    is_food: bool = False
    is_broad: bool = False  # it names only a kind of place
    open_only: bool = False
    is_chosen: bool = True  # by the caller, and not for a whole day
    is_optional: bool = False
    show_hour: float | None = None  # by when to be there, if it asks for a show


class Fit(NamedTuple):
    """In its methods, `state` is 1 for a place that is open, 0 if unknown and -1 if shut."""

    places: Catalogue
    zone: str

    def custom(self, place: int) -> Custom:
        """A cathedral is first of all a place of worship, though it is listed as an attraction."""
        own, listed = map(custom_of, self._categories(place))
        return own if own.window and not listed.window else listed

    def category(self, place: int) -> str:
        return self._categories(place)[1]

    def open_minutes(self, place: int, arrival_s: int) -> int:
        hours = self.places.table["hours"].item(place)
        until = self.places.hours.told(hours, self.places.position(place), arrival_s)[1]
        is_known = until and not self.custom(place).is_show
        return int(until.timestamp() - arrival_s) // 60 if until and is_known else DAY_S // 60

    def suits(self, stop: Stop, place: int, arrival_s: int, state: int) -> bool:
        custom, hour, is_free = self.custom(place), hour_at(self.zone, arrival_s), stop.kept is None
        if state < stop.open_only:
            return False
        if is_free and stop.kind and kind_of(self.category(place)) != stop.kind:
            return False
        if is_free and custom.is_show and not stop.is_chosen:  # there may be nothing on
            return False
        if stop.is_optional and not state and self._is_in_the_dark(place, arrival_s):
            return False
        # Whoever gives a time for a theatre, or for this very place, knows something.
        is_told = stop.at_s and (not is_free or (custom.is_show and not stop.is_broad))
        if not custom.window or is_told or (state and not custom.is_show):
            return True
        window = custom.window
        if custom.is_show and stop.is_broad and is_free:  # it may well have begun
            window = window._replace(latest=window.latest - 0.75)
        return window.holds(hour) or window.holds(hour + 24)

    def drawbacks(
        self, stop: Stop, place: int, arrival_s: int, state: int, earlier: Sequence[int]
    ) -> float:
        category, custom = self.category(place), self.custom(place)
        kind = kind_of(category)
        cost = COST_OF_SAME_TOPIC * (
            codes_of(category) in map(codes_of, map(self.category, earlier))
        )
        cost += COST_OF_DOUBT * (custom.is_show or not state)
        cost += COST_OF_DARKNESS * (not state and self._is_in_the_dark(place, arrival_s))
        cost += COST_OF_HURRY * (self.open_minutes(place, arrival_s) < custom.stay_minutes)
        if stop.is_broad:
            is_a_snack = kind in ("food", "cafe") and custom.stay_minutes <= SNACK_MINUTES
            is_a_park = kind == stop.words == "culture" and self._is_outdoors(place)
            cost += COST_OF_A_MINOR_PLACE * (is_a_snack or appeal_of(category) < 0)
            cost += COST_OF_A_PARK_AS_CULTURE * is_a_park
            cost += COST_OF_A_CLUB_FOR_DRINKS * (custom == NIGHTCLUB and stop.words != "nightlife")
        return cost

    def _categories(self, place: int) -> tuple[str, str]:
        table, names = self.places.table, self.places.categories
        return names[table["category"].item(place)], names[table["guide_category"].item(place)]

    def _is_outdoors(self, place: int) -> bool:
        run = self.places.table[["tags_at", "tag_count"]][place].item()
        listed = self.places.tags.tags(*run).get("categories")
        categories = listed if isinstance(listed, list) else self._categories(place)
        return any(kind_of(x) == "outdoors" for x in categories)

    def _is_in_the_dark(self, place: int, arrival_s: int) -> bool:
        lat, lon = self.places.position(place)
        light = daylight(
            Site(self.zone, (round(lat, 1), round(lon, 1))), day_at(self.zone, arrival_s)
        )
        minute = 60 * hour_at(self.zone, arrival_s) + SHORTEST_STAY_MINUTES
        return bool(light and not light[0] <= minute <= light[1] and self._is_outdoors(place))


def fame_of(places: Catalogue, rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.nan_to_num(places.tags.numbers(places.table, rows, _FAME)[0]).clip(0, 9))
