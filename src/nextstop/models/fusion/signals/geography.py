"""How far the candidate is from the user, and from where they spend their time."""

import numpy as np

from nextstop.core.compiled import compiled, helper
from nextstop.core.local_time import HOUR_S
from nextstop.models.fusion.kernels import (
    EARTH_RADIUS_KM,
    apart_km,
    bell,
    fading,
    hours_apart,
    local_hour,
    part,
)
from nextstop.models.fusion.scene import Lists, Scene

NAMES = (
    "km_away",
    "km_from_last_place",
    "km_from_second_last_place",
    "km_from_main_place",
    "km_per_hour",
    "visits_on_its_block",
    "visits_in_its_quarter",
    "visits_in_its_town",
    "visits_around_it_at_this_hour",
    "moves_towards_it",
)
RECENT_VISITS = 64


@compiled
def fill(scene: Scene, trails: Lists, candidates: Lists, signals: np.ndarray) -> None:
    counts = np.zeros(len(scene.places), np.float32)
    at_hour, from_here = np.empty(RECENT_VISITS), np.empty(RECENT_VISITS)
    for i in range(len(scene.asks)):
        ask, trail = scene.asks[i], part(trails, i)
        main = scene.places[_main_place(trail, counts)]
        last, second_last = (
            scene.places[trail[-1].place],
            scene.places[trail[-min(2, len(trail))].place],
        )
        hours = (ask.when_s - (ask.now_s if ask.has_near else trail[-1].time_s)) / HOUR_S
        hour, recent = local_hour(ask.when_s, ask.when_offset_s), trail[-RECENT_VISITS:]
        for j in range(len(recent)):
            step, origin = recent[j], recent[max(j - 1, 0)]
            at_hour[j] = bell(hours_apart(step.hour, hour), 3.0) / 8
            from_here[j] = fading(origin.dx**2 + origin.dy**2 + origin.dz**2, 1.0) / 8
        for row in range(candidates.bounds[i], candidates.bounds[i + 1]):
            own = candidates.items[row].place
            place = scene.places[own]
            dx = (place.x - ask.x) * EARTH_RADIUS_KM
            dy = (place.y - ask.y) * EARTH_RADIUS_KM
            dz = (place.z - ask.z) * EARTH_RADIUS_KM
            block = quarter = town = timely = towards = 0.0
            for j in range(len(recent)):
                step = recent[j]
                squared = (step.dx - dx) ** 2 + (step.dy - dy) ** 2 + (step.dz - dz) ** 2
                close, elsewhere = 0.5 / (0.5 + squared), step.place != own
                block += elsewhere * 0.02 / (0.02 + squared)
                quarter += elsewhere * close
                town += 50 / (50 + squared)
                timely += close * at_hour[j]
                towards += close * from_here[j]
            away_km, n = apart_km(place, ask), len(recent)
            values = (
                away_km + 0.01,
                apart_km(place, last) + 0.01,
                apart_km(place, second_last) + 0.01,
                apart_km(place, main) + 0.01,
                away_km / (min(hours, 48) + 0.05),
                block / n,
                quarter / n,
                town / n,
                timely,
                towards,
            )
            for k in range(len(values)):
                signals[row, k] = values[k]


@helper
def _main_place(trail: np.ndarray, counts: np.ndarray) -> int:
    best = trail[-1].place
    for j in range(len(trail)):
        place = trail[j].place
        counts[place] += trail[j].weight
        if counts[place] > counts[best]:
            best = place
    for j in range(len(trail)):
        counts[trail[j].place] = 0
    return int(best)
