"""What anyone knows about the times of an outing: how long a stop takes, and when it fits."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from nextstop.core.limits import MAX_STOPS
from nextstop.core.places.kind_rules import plain
from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.regions import countries_in

Meal = Literal["breakfast", "brunch", "lunch", "dinner"]


class Window(NamedTuple):
    """Local hours between which to arrive."""

    earliest: float
    best: float  # for one who has to wait for it anyway
    latest: float

    def holds(self, hour: float) -> bool:
        return self.earliest <= hour <= self.latest


class Custom(NamedTuple):
    stay_minutes: int
    window: Window | None = None  # for a place that does not state its hours
    is_show: bool = False  # then its hours are only those of its box office


STAY_MINUTES = {"food": 75, "cafe": 40, "nightlife": 90, "culture": 90, "sport": 75, "outdoors": 45}
OTHER_STAY_MINUTES = 30
_DAYTIME, _EVENING = Window(9.5, 10, 16.5), Window(18, 19, 21)
# By the words of a category's label. The first that matches counts.
_CUSTOMS = {
    "cinema|movie|multiplex": Custom(130, Window(14, 18, 22), True),
    "theat(er|re)|opera|concert|music venue|comedy|performing arts?|cabaret": Custom(
        150, _EVENING, True
    ),
    "zoo|theme park|water park": Custom(150, Window(9.5, 10, 15)),
    "museum|aquarium|planetarium|castle|palace": Custom(90, _DAYTIME),
    "gallery|library|arts? cent(er|re)|exhibition": Custom(45, _DAYTIME),
    "church|cathedral|chapel|temple|mosque|synagogue|place of worship": Custom(30, _DAYTIME),
    "artwork|statue|sculpture|monument|memorial|fountain|viewpoint|lookout|square|plaza": Custom(
        20
    ),
    "attraction|landmark": Custom(45),
    "fast food|food truck|ice cream": Custom(30),
    "night ?club": Custom(120, Window(21, 22, 27)),
}
_MEALS: dict[Meal, Window] = {
    "breakfast": Window(7, 8, 10.5),
    "brunch": Window(10, 10.5, 13.5),
    "lunch": Window(11.75, 12, 14.25),
    "dinner": Window(17.75, 18, 21.5),
}
# By how many hours lunch and dinner are later than that.
_LATE_EATERS = {
    **dict.fromkeys(("ES", "AR", "UY"), (1.5, 2.5)),
    **dict.fromkeys(("FR", "MC", "IT", "PT", "GR"), (0.0, 1.5)),
}


@lru_cache(maxsize=16384)
def custom_of(category: str) -> Custom:
    label, kind = plain(label_of(category) or ""), kind_of(category)
    for words, custom in _CUSTOMS.items():
        is_fit = kind != "shopping" and (kind not in ("food", "cafe") or not custom.window)
        if is_fit and re.search(rf"\b({words})s?\b", label):
            return custom
    return Custom(STAY_MINUTES.get(kind or "", OTHER_STAY_MINUTES))


def mealtime(meal: Meal, zone: str) -> Window:
    lunch, dinner = _LATE_EATERS.get((*countries_in(zone), "")[0], (0, 0))
    later = {"lunch": lunch, "dinner": dinner}.get(meal, 0)
    return Window(*(x + later for x in _MEALS[meal]))


def day_from(hour: float, zone: str) -> list[str]:
    """The words for the stops of the rest of a day."""
    if hour < 5:
        return ["nightlife"]
    lunch, dinner, is_evening = mealtime("lunch", zone), mealtime("dinner", zone), hour >= 16
    # Each with the hours between which it may begin, and the hours that it takes with the way.
    slots = (
        ("cafe", 8, 9.25, 0.9),
        ("culture", 10, lunch.latest - 2.5, 1.2),
        ("outdoors", 0, lunch.best - 0.25, 0.9),
        ("lunch", lunch.best, lunch.latest, 1.4),
        ("culture", 0, 16, 1.2),
        ("outdoors", 0, dinner.best - 1.25, 0.9),
        ("cafe", 0, dinner.best - 1, 0.8),
        ("culture", 0, dinner.best - 1, 1.2),
        ("dinner", dinner.best, dinner.latest, 1.4),
    )
    stops = []
    for words, earliest, latest, hours in slots:
        if hour <= latest:
            stops.append(words)
            hour = max(hour, earliest) + hours
    stops += ["nightlife"] * is_evening
    return stops[: MAX_STOPS - 1] + stops[MAX_STOPS - 1 :][-1:]
