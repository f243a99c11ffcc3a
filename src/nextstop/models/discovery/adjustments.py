"""What check-ins cannot teach the network: saves, showings, and the sense of a good guide.

Each function gives what to add to the candidates' logits, so 0.7 doubles a place's odds.
"""

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.events import Events
from nextstop.core.geo import are_within
from nextstop.core.places.catalogue import NO_CATEGORY
from nextstop.core.places.kinds import KINDS
from nextstop.core.world import Personal
from nextstop.models.discovery.candidates import Search
from nextstop.models.discovery.place_topics import PlaceTopics
from nextstop.models.discovery.stop_times import Meal, hour_at, mealtime
from nextstop.models.discovery.topics import ADULT
from nextstop.models.kernels import apart_km2
from nextstop.models.serving.ranking import is_tied_to_position

SAVED, SAVED_NEARBY_M, SAVED_LIFTED = 1.0, 1500, 2
SHOWING_SETTLES_S = 1800
FREE_SHOWINGS, PER_SHOWING, MOST_SUNK = 1.3, 1.2, 5.0
REGULAR_STOPS, SAME_SPOT_M = 3, 40
UNASKED_FOR = -4.0
SAME_TOWN_M = 30_000
TRAVELLING_TOPICS = 2
MAIN_MEALS: tuple[Meal, ...] = "lunch", "dinner"
FOOD, MEAL_NEARBY_M = KINDS.index("food"), 1500
MEAL_MISSED_RANK, MEAL_RANK = 8, 6  # the best place to eat is raised from below one to the other


def for_saves(personal: Personal, places: np.ndarray) -> np.ndarray:
    return np.asarray(SAVED * np.isin(places, personal.saved))


def for_showings(events: Events, personal: Personal, places: np.ndarray, now_s: int) -> np.ndarray:
    """A place that was passed over again and again makes room for a while.

    A showing counts from the half hour after next, so reporting one page never moves the next.
    """
    until_s = (now_s // SHOWING_SETTLES_S - 1) * SHOWING_SETTLES_S
    showings = events.passed_over(places, until_s, personal.taken_up)
    return np.asarray(-np.clip(PER_SHOWING * (showings - FREE_SHOWINGS), 0, MOST_SUNK))


def are_known(search: Search, personal: Personal, places: np.ndarray) -> np.ndarray:
    """Whether the user has rated each, or keeps stopping at its door without the data naming it."""
    known = _at_regular_stops(
        search.world.places.table, search.profile.places, places.astype(np.int64)
    )
    return known | np.isin(places, [row for row, _ in personal.rated]) if personal.rated else known


@compiled
def _at_regular_stops(table: np.ndarray, own: np.ndarray, places: np.ndarray) -> np.ndarray:
    found = np.zeros(len(places), np.bool_)
    for stop in own:
        spot = table[stop.place]
        if stop.visits >= REGULAR_STOPS and spot.private and spot.category == NO_CATEGORY:
            for i in range(len(places)):
                found[i] |= apart_km2(table[places[i]], spot) <= (SAME_SPOT_M / 1000) ** 2
    return found


def for_saves_nearby(
    search: Search, personal: Personal, places: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The best few saved places within a walk come first. One with a value of -inf is out."""
    added, query = np.zeros(len(places)), search.query
    if len(search.profile.here) and is_tied_to_position(search.world, query):
        here = search.profile.here[["x", "y", "z"]][0].item()
        is_near = are_within(search.world.places.table.take(places), here, SAVED_NEARBY_M)
        near = np.flatnonzero(is_near & np.isin(places, personal.saved) & np.isfinite(values))
        best = near[np.argsort(-values[near], kind="stable")[:SAVED_LIFTED]]
        added[best] = values.max() + 1 - values[best].min() if len(best) else 0
    return added


def for_tact(search: Search, places: np.ndarray) -> np.ndarray:
    """A strip club is popular, and still not the thing to put before just anyone."""
    index, categories = search.place_index, search.world.places.table["guide_category"][places]
    if np.count_nonzero(is_adult := index.appeal[categories] == ADULT):
        topics = index.topics[categories[is_adult], None]
        is_adult[is_adult] = (topics != search.profile.places["topic"]).all(axis=1)
    return np.asarray(UNASKED_FOR * is_adult)


def for_mealtime(
    search: Search, places: np.ndarray, values: np.ndarray, is_fit: np.ndarray, at_s: int
) -> tuple[Meal | None, np.ndarray]:
    """Fame fills a visitor's list with sights, but they too must eat. The meal, if it adds any."""
    added, catalogue, here = np.zeros(len(places)), search.world.places, search.profile.here
    if len(places) <= MEAL_MISSED_RANK or not len(here) or search.query.near is None:
        return None, added
    spots, top = catalogue.table.take(places), np.sort(values)[::-1]
    is_food = is_fit & (search.place_index.kinds[spots["guide_category"]] == FOOD)
    if not is_food.any() or values[is_food].max() >= top[MEAL_MISSED_RANK - 1]:
        return None, added
    is_near = are_within(spots, [here[axis][0] for axis in "xyz"], MEAL_NEARBY_M)
    if len(rows := np.flatnonzero(is_food & is_near)):
        best = rows[values[rows].argmax()]
        zone = catalogue.zones[spots["zone"][best]]
        for meal in MAIN_MEALS:
            if mealtime(meal, zone).holds(hour_at(zone, at_s)):
                added[best] = top[MEAL_RANK - 1] - values[best]
                return meal, added
    return None, added


def for_travelling(search: Search, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Far from their own climbing gym, a climber is shown this town's, high in the list.

    The network would not: people seldom try a second gym, since they seldom travel.
    """
    added, profile, table = np.zeros(len(places)), search.profile, search.world.places.table
    if not len(profile.here) or not len(profile.pursuits):
        return added
    here, own = [profile.here[axis][0] for axis in "xyz"], profile.places
    at_hand = set(own["topic"][are_within(own, here, SAME_TOWN_M)].tolist())
    if not (
        missed := [topic for topic in profile.pursuits.tolist() if topic and topic not in at_hand]
    ):
        return added
    topics = PlaceTopics.of(search.world.places).of_places(search.world.places, places)
    top = np.sort(values)[::-1]
    is_in_town = are_within(table.take(places), here, SAME_TOWN_M)
    offered = (np.flatnonzero((topics == topic).any(axis=1) & is_in_town) for topic in missed)
    for rank, rows in enumerate([rows for rows in offered if len(rows)][:TRAVELLING_TOPICS]):
        best = rows[values[rows].argmax()]
        added[best] = max(top[min(2 * rank + 1, len(top) - 1)] - values[best], 0)
    return added
