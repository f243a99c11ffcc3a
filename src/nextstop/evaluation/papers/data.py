"""JANICP's look at its data (section 5.1): counts, distances between visits, and a map."""

from dataclasses import replace
from typing import Any

import numpy as np

from nextstop.core.errors import InputError
from nextstop.core.geo import distance_m
from nextstop.core.world import World
from nextstop.evaluation.experiment import Experiment
from nextstop.evaluation.split import by_time

MIN_USER_VISITS, MIN_PLACE_VISITS = 100, 10
DISTANCE_BINS_KM = 50
MAP_HALF_DEG = 0.35  # just past the paper's widest query range
MAP_PLACES = 20_000


def frequent(world: World) -> np.ndarray:
    """The rows that the paper's filter keeps. It counts the whole period, the future included."""
    rows = world.in_time_order()
    users, places = world.visits["user"][rows], world.visits["place"][rows]
    active = np.bincount(users)[users] >= MIN_USER_VISITS
    return np.asarray(rows[active & (np.bincount(places)[places] >= MIN_PLACE_VISITS)])


def filtered(experiment: Experiment) -> Experiment:
    """Remove from the experiment's world what the filter drops, and split the rest by time."""
    world = experiment.world
    if not len(kept := frequent(world)):
        raise InputError(
            f"The paper's filter leaves nothing: it needs users with {MIN_USER_VISITS} visits "
            f"and places with {MIN_PLACE_VISITS}."
        )
    world.remove_visits(np.setdiff1d(world.in_time_order(), kept))
    return replace(experiment, split=by_time(world))


def describe(world: World) -> dict[str, Any]:
    parts = {"As read": world.in_time_order(), "After the paper's filter": frequent(world)}
    return {
        "statistics": {name: _counts(world, rows) for name, rows in parts.items()},
        "distances": {
            name: spread for name, rows in parts.items() if (spread := _distances(world, rows))
        },
        "map": _map(world),
    }


def _counts(world: World, rows: np.ndarray) -> dict[str, int]:
    places = np.unique(world.visits["place"][rows])
    return {
        "users": len(np.unique(world.visits["user"][rows])),
        "places": len(places),
        "categories": int(np.count_nonzero(np.unique(world.places.table["category"][places]))),
        "visits": len(rows),
    }


def _distances(world: World, rows: np.ndarray) -> dict[str, Any] | None:
    """Between each user's successive visits: the share in each kilometre."""
    visits = world.visits[rows[np.argsort(world.visits["user"][rows], kind="stable")]]
    lat, lon = (world.places.table[axis][visits["place"]] for axis in ("lat", "lon"))
    km = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])[np.diff(visits["user"]) == 0] / 1000
    if not len(km):
        return None
    counts = np.bincount(km.astype(int), minlength=DISTANCE_BINS_KM)[:DISTANCE_BINS_KM]
    return {
        "shares": (counts / len(km)).tolist(),
        "median_km": float(np.median(km)),
        "under_15_km": float(np.mean(km < 15)),
    }


def _map(world: World) -> dict[str, Any] | None:
    """Around the busiest place. Reports get passed on, so only public places are drawn."""
    table, public = world.places.table, world.places.public()
    if not len(public):
        return None
    centre = world.places.position(public[world.by_place.spans["count"][public].argmax()])
    around = np.sort(world.places.in_box(centre, MAP_HALF_DEG))
    drawn = np.random.default_rng(0).permutation(around)[:MAP_PLACES]
    return {
        "centre": centre,
        "share": len(around) / len(public),
        **{axis: table[axis][drawn].round(4).tolist() for axis in ("lat", "lon")},
    }
