"""What sources call the ways of travelling."""

import re

from nextstop.core.history.legs import LegRow
from nextstop.core.records.trips import Way
from nextstop.formats.values import as_list, as_text

SLOT_S = 30  # a phone's word on one moment counts for the slot that holds it
_WORDS: dict[Way, str] = {
    "walk": "walking on_foot hiking walking_nordic snowshoeing",
    "run": "running",
    "bike": "cycling biking on_bicycle e_biking",
    "vehicle": "driving automotive in_vehicle in_road_vehicle in_rail_vehicle "
    "in_four_wheeler_vehicle in_cablecar in_funicular in_gondola_lift",
    "car": "in_passenger_vehicle in_car in_taxi",
    "motorcycle": "motorcycling",
    "bus": "in_bus",
    "tram": "in_tram",
    "subway": "in_subway",
    "train": "in_train",
    "ferry": "in_ferry",
    "flight": "flying",
}
_WAY_OF = {word: way for way, words in _WORDS.items() for word in words.split()}


def way_named(value: object) -> Way | None:
    """Of a word, or of a list such as ["stationary", "driving"]. None if that names two ways."""
    words = (as_text(x) or "" for x in as_list(value) or [value])
    ways = {_WAY_OF.get(re.sub(r"[ -]", "_", x.lower())) for x in words} - {None}
    return ways.pop() if len(ways) == 1 else None


def slot_of(time_ms: int, way: Way) -> LegRow:
    """Slots are fixed, so that neither repeats nor the order of reports matter."""
    start_s = time_ms // 1000 // SLOT_S * SLOT_S
    return LegRow(start_s, start_s + SLOT_S, way)
