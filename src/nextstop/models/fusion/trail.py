"""The user's history, laid out once for the signals that read it."""

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.models.fusion.kernels import EARTH_RADIUS_KM, fading, local_hour, part
from nextstop.models.fusion.scene import Lists, Scene

STEP = np.dtype(
    [
        ("time_s", "i8"),
        ("slot", "i4"),  # its place among the query's candidates, or -1
        ("place", "i4"),
        ("category", "i4"),
        ("day", "i4"),  # local
        ("hour", "f4"),
        ("age_days", "f4"),  # at the last visit, so that old data reads as it did when new
        ("weight", "f4"),  # fades with age
        ("gap_h", "f4"),  # since the visit before
        ("dx", "f4"),  # km from where the user is
        ("dy", "f4"),
        ("dz", "f4"),
        ("first", "?"),
        ("day_off", "?"),
    ],
    align=True,
)


def trails_of(scene: Scene, candidates: Lists) -> Lists:
    trails = Lists(np.empty(len(scene.history.items), STEP), scene.history.bounds)
    _lay_out(scene, candidates, np.zeros(len(scene.places), np.int32), trails)
    return trails


@compiled
def _lay_out(scene: Scene, candidates: Lists, slot_of: np.ndarray, trails: Lists) -> None:
    for i in range(len(scene.asks)):
        ask, history = scene.asks[i], part(scene.history, i)
        trail, own = part(trails, i), part(candidates, i)
        for slot in range(len(own)):
            slot_of[own[slot].place] = slot + 1
        last_s, previous_s = (
            scene.visits[history[-1]].time_s,
            scene.visits[history[0]].time_s - DAY_S,
        )
        for j in range(len(history)):
            visit, step = scene.visits[history[j]], trail[j]
            place = scene.places[visit.place]
            step.time_s, step.place, step.category = visit.time_s, visit.place, place.category
            step.slot, step.first, step.day_off = (
                slot_of[visit.place] - 1,
                visit.first,
                visit.day_off,
            )
            step.day = (visit.time_s + visit.offset_s) // DAY_S
            step.hour = local_hour(visit.time_s, visit.offset_s)
            step.age_days = (last_s - visit.time_s) / DAY_S
            step.weight = fading(step.age_days, 60.0)
            step.gap_h, previous_s = (visit.time_s - previous_s) / HOUR_S, visit.time_s
            step.dx = (place.x - ask.x) * EARTH_RADIUS_KM
            step.dy = (place.y - ask.y) * EARTH_RADIUS_KM
            step.dz = (place.z - ask.z) * EARTH_RADIUS_KM
        for slot in range(len(own)):
            slot_of[own[slot].place] = 0
