"""The chance that a user comes to each of their areas on each coming day."""

from typing import NamedTuple

import numpy as np

from nextstop.core.geo import distance_m
from nextstop.core.local_time import DAY_S, HOUR_S, offset_at
from nextstop.mining.forecast.days_off import are_holidays, holiday_limits
from nextstop.mining.forecast.history import History
from nextstop.mining.forecast.network import Weights, built_in_weights, predict
from nextstop.mining.forecast.signals import signals_of

LISTED_FROM = 0.2  # the least chance that a forecast lists
STALE_AFTER_DAYS = 90  # with no data for this long, nobody knows whether a habit goes on
USUAL_SILENCE_DAYS = 3  # at least
FADING_DAYS = 14  # a half-life, at least
# The quickest journeys, door to door.
GROUND_M_S = 120 / 3.6
FLIGHT_M_S, AIRPORTS_S = 850 / 3.6, 3 * HOUR_S
FAR_M, TRIP_DAYS = 500_000, 5  # half of the trips that far are taken to last this long


class Chances(NamedTuple):
    areas: np.ndarray  # labels
    values: np.ndarray  # by area and day


def chances_of(
    history: History, today: int, days: np.ndarray, weights: Weights | None = None
) -> Chances:
    """`history` ends now. Of today it tells only where the user is, since the day is not over."""
    past = history.before(today)
    if not len(past.presences):
        return Chances(np.zeros(0, np.int64), np.zeros((0, len(days))))
    areas, signals = signals_of(past, history.latest[0], today, days)
    values = predict(weights or built_in_weights(), signals) * freshness(history, today)
    zone = history.zones[history.latest[0]]
    # Training has too few holidays for the network to be firm about them.
    if (is_holiday := are_holidays(zone, days)).any():
        limits = holiday_limits(past, areas, zone)
        values[:, is_holiday] = np.minimum(values[:, is_holiday], limits[:, None])
    # Training has too few trips to be relied on for this, and a push rests on it.
    is_far, days_on = distances_m(history)[areas] > FAR_M, days - history.latest[1] // DAY_S
    values[is_far] = np.minimum(values[is_far], 1 - 0.5 ** (np.maximum(days_on, 0.5) / TRIP_DAYS))
    soonest_s = earliest_arrivals_s(history)[areas]
    offsets_s = [offset_at(history.zones[area], history.latest[1]) for area in areas.tolist()]
    values[days < (soonest_s + offsets_s)[:, None] // DAY_S] = 0
    return Chances(areas, values)


def freshness(history: History, today: int) -> float:
    """1 while data keeps coming, falling to 0 once the silence is unusual for that person.

    The network cannot learn this, because nobody knows what happened after a record stopped.
    """
    known = np.union1d(history.tracked_days, history.days)[-100:]
    silent = today - int(known[-1])
    if silent > STALE_AFTER_DAYS:
        return 0.0
    gap = float(np.quantile(np.diff(known), 0.9)) if len(known) > 1 else 0
    return float(0.5 ** (max(silent - max(gap, USUAL_SILENCE_DAYS), 0) / max(gap, FADING_DAYS)))


def distances_m(history: History) -> np.ndarray:
    """From where the user was last seen to each area."""
    area = history.latest[0]
    return distance_m(history.lat[area], history.lon[area], history.lat, history.lon)


def earliest_arrivals_s(history: History) -> np.ndarray:
    """When the user could be at each area, had they set out on being last seen."""
    return np.asarray(history.latest[1] + journey_s(distances_m(history)).astype(np.int64))


def journey_s(away_m: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(away_m / GROUND_M_S, AIRPORTS_S + away_m / FLIGHT_M_S))
