"""What a routine or an arrival is about, an area or a kind of outing, in the user's words."""

from typing import NamedTuple

import numpy as np

from nextstop.core.geo import distance_m
from nextstop.core.history.timeline import HOME, WORK
from nextstop.mining.areas import needs_no_preposition
from nextstop.mining.forecast import History
from nextstop.mining.routines import KindRoutine
from nextstop.mining.timeline import UserTimeline

NEARBY_M = 3000  # of the places offered with an arrival at an area
WIDER, WALK_M = 1.5, 1000  # and with an outing: times as far as the user goes, and at least
NEAR_M = 1200  # outings are named after an area this near their middle
LOCAL_M = 2500  # unless they spread further than this
MEALS = {4: "dinner", 10.5: "breakfast", 15.5: "lunch", 24: "dinner"}  # by the hour that each ends
OUTINGS = {
    "cafe": ("A café", "to a café"),
    "nightlife": ("Going out", "out"),
    "culture": ("A show or a sight", "to a show or a sight"),
    "outdoors": ("Time outdoors", "outdoors"),
    "sport": ("Sport", "out for sport"),
    "shopping": ("Shopping", "shopping"),
}


class Subject(NamedTuple):
    label: int  # of the area, or of the one that outings are named after
    name: str
    lat: float
    lon: float
    reach_m: float  # of the places to offer
    place_kind: str | None
    present: str  # the start of a sentence, such as "You are at Work"
    past: str


def area_subject(timeline: UserTimeline, label: int) -> Subject:
    area = timeline.areas[label]
    where = area.name if needs_no_preposition(area.name) else f"at {area.name}"
    words = f"You are {where}", f"You were {where}"
    return Subject(label, area.name, area.lat, area.lon, NEARBY_M, None, *words)


def kind_subject(timeline: UserTimeline, history: History, routine: KindRoutine) -> Subject:
    label, is_landmark = _landmark(timeline, history, routine)
    name = timeline.areas[label].name
    where = f" {name}" if needs_no_preposition(name) else f" near {name}"
    if not is_landmark or name.startswith("the spot "):
        where = ""
    if routine.place_kind == "food":
        meal = next(x for end, x in MEALS.items() if routine.pattern.arrival_minute < end * 60)
        title, going = f"{meal.capitalize()} out", f"out for {meal}"
    else:
        title, going = OUTINGS[routine.place_kind]
    words = f"You go {going}{where}", f"You went {going}{where}"
    reach_m = max(WIDER * routine.reach_m, WALK_M)
    return Subject(
        label, title + where, routine.lat, routine.lon, reach_m, routine.place_kind, *words
    )


def _landmark(timeline: UserTimeline, history: History, routine: KindRoutine) -> tuple[int, bool]:
    """Home, Work or an area that the user named, or else the most visited. Never a hidden one."""
    visits = np.bincount(history.labels, minlength=len(history.lat))
    away_m = distance_m(routine.lat, routine.lon, history.lat, history.lon)

    def rank(label: int) -> tuple:
        area = timeline.areas[label]
        is_near = away_m[label] <= NEAR_M and visits[label] > 1
        is_base = is_near and (area.role in (HOME, WORK) or area.is_named)
        return is_near, is_base, visits[label] / (300 + away_m[label])

    near = np.flatnonzero((away_m <= NEAR_M) & (visits > 0)).tolist()
    known = [x for x in {*near, *routine.outings["area"].tolist()} if not timeline.areas[x].hidden]
    label = max(sorted(known), key=rank)
    return label, rank(label)[0] and routine.reach_m <= LOCAL_M
