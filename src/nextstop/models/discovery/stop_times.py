"""What anyone knows about the times of an outing: how long a stop takes, and when it fits."""

import math
import re
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from nextstop.core.local_time import DAY_S, HOUR_S, date_of, offset_at, zone_named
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

    @property
    def shortest_minutes(self) -> int:
        half = max(math.ceil(self.stay_minutes / 10) * 5, SHORTEST_STAY_MINUTES)
        return self.stay_minutes if self.is_show else half


STAY_MINUTES = {"food": 75, "cafe": 40, "nightlife": 90, "culture": 90, "sport": 75, "outdoors": 45}
OTHER_STAY_MINUTES, SHORTEST_STAY_MINUTES = 30, 15
END_OF_NIGHT, MORNING = 5, 10  # local hours
_DAYTIME, _EVENING = Window(9.5, 10, 16.5), Window(18, 19, 21)
CINEMA, THEATRE = Custom(130, Window(14, 18, 22), True), Custom(150, _EVENING, True)
NIGHTCLUB = Custom(120, Window(21, 22, 27))
# By the words of a category's label. The first that matches counts.
_CUSTOMS = {
    "cinema|movie|multiplex": CINEMA,
    "theat(er|re)|opera|concert|music venue|comedy|performing arts?|cabaret": THEATRE,
    "zoo|theme park|water park": Custom(150, Window(9.5, 10, 15)),
    "museum|aquarium|planetarium|castle|palace": Custom(90, _DAYTIME),
    "gallery|library|arts? cent(er|re)|exhibition": Custom(45, _DAYTIME),
    "church|cathedral|chapel|temple|mosque|synagogue|place of worship": Custom(30, _DAYTIME),
    "artwork|statue|sculpture|monument|memorial|fountain|viewpoint|lookout|square|plaza": Custom(
        20
    ),
    "attraction|landmark": Custom(45),
    "fast food|food truck|ice cream": Custom(30),
    "night ?club": NIGHTCLUB,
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


def hour_at(zone: str, time_s: int) -> float:
    return (time_s + offset_at(zone, time_s)) % DAY_S / HOUR_S


def day_at(zone: str, time_s: int) -> int:
    return (time_s + offset_at(zone, time_s)) // DAY_S


def moment_s(zone: str, day: int, hour: float) -> int:
    midnight = datetime.combine(date_of(day), time(), zone_named(zone))
    return round((midnight + timedelta(hours=hour)).timestamp())
