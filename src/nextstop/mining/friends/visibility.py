"""The one rule for what a user's friends may know of them. Nothing else reads a friend's visits.

A visit to a home or a clinic never adds or removes any other place, which would give it away.
"""

from typing import NamedTuple

import numpy as np

from nextstop.core.crowd import cutoff_s
from nextstop.core.geo import distance_m
from nextstop.core.history.timeline import Evidence
from nextstop.core.limits import HIDDEN_M
from nextstop.core.local_time import DAY_S
from nextstop.core.places import residence
from nextstop.core.places.identity import SAME_NAME_M, describe, share_a_word
from nextstop.core.places.kinds import DESTINATIONS, kind_of
from nextstop.core.world import Personal, World

# The end equals the start where it is not known.
OWN_VISIT = np.dtype(
    [("place", "i4"), ("start_s", "i8"), ("end_s", "i8"), ("offset_s", "i4"), ("evidence", "i4")]
)
_STATED = int(Evidence.CHECK_IN | Evidence.EDIT)


class FriendView(NamedTuple):
    places: np.ndarray  # the rows of the destinations that friends can list, sorted
    visits: np.ndarray  # of OWN_VISIT. Only for finding meetings, at which the friend was too


def shared_until_s(now_s: int) -> int:
    """Friends know of visits that began before this moment.

    It moves once a day, so no list changes when someone arrives, and lies a day back, so that
    they have left by the time it does.
    """
    return cutoff_s(now_s) - DAY_S


def friend_view(
    world: World, user: int, visits: np.ndarray, now_s: int, until_s: int | None = None
) -> FriendView:
    """`visits` are the user's, oldest first. A later `until_s` previews what is still to show."""
    until_s = shared_until_s(now_s) if until_s is None else until_s
    visits = visits[visits["start_s"] < until_s]
    visits["end_s"] = np.minimum(visits["end_s"], until_s)  # or a stay would grow as it goes on
    visits = _without_bases(visits)
    places, catalogue = np.unique(visits["place"]), world.places
    categories = catalogue.table["category"][places].tolist()
    # Neither a name nor other visitors show that a place is no home or clinic.
    is_seen = np.array([kind_of(catalogue.categories[x]) in DESTINATIONS for x in categories], bool)
    is_seen &= ~(catalogue.table["private"][places] | catalogue.table["closed"][places])
    places = places[is_seen & ~_is_hidden(world, user, places)]
    return FriendView(places, visits[np.isin(visits["place"], places)])


def _is_hidden(world: World, user: int, places: np.ndarray) -> np.ndarray:
    personal, table = world.personal.get(user, Personal()), world.places.table
    is_hidden = np.isin(places, [*personal.hidden, *personal.unshared])
    for spot in personal.hidden_spots:
        is_hidden |= distance_m(*spot, table["lat"][places], table["lon"][places]) <= HIDDEN_M
    for row in personal.unshared:  # a second catalogue may have it again, under a longer name
        away_m = distance_m(*world.places.position(row), table["lat"][places], table["lon"][places])
        for i in np.flatnonzero((away_m <= SAME_NAME_M) & ~is_hidden).tolist():
            is_hidden[i] = share_a_word(*(describe(world.places[x]) for x in (row, places[i])))
    return is_hidden


def _without_bases(visits: np.ndarray) -> np.ndarray:
    """Without the places where the user sleeps or works.

    A bed over a café is matched to the café, so a visit there that the user states still counts.
    """
    start_s, end_s = (visits[x] + visits["offset_s"] for x in ("start_s", "end_s"))
    places, is_stated = visits["place"], visits["evidence"] & _STATED != 0
    is_night = residence.is_night(start_s, end_s)
    is_day = ~np.isin(places, places[is_night]) | (is_stated & ~is_night)
    shifts = residence.with_shifts(places[is_day], start_s[is_day], end_s[is_day])
    return np.asarray(visits[is_day & ~np.isin(places, shifts)])
