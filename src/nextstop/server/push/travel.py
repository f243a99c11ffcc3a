"""Whether a user has just reached a strange town, and is staying rather than passing through."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m
from nextstop.core.history.timeline import HOME
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.records.history import Fix
from nextstop.mining.timeline import Timeline

HOME_REGION_M = 30_000
TOWN_M = 10_000
FAMILIAR_DAYS = 3
SETTLED_S = 90 * 60  # longer than a lunch by the road
NEW_FOR_S = 3 * DAY_S
SEEN_WITHIN_S = 3 * HOUR_S
STILL_THERE_M = 500
PORT_M = 1500  # an airport has cafés and shops that are no town
_PORT = re.compile("airport|aerodrome|terminal", re.IGNORECASE)


class TownStay(NamedTuple):
    at: Position  # of their latest visit
    zone: str
    trip_began_s: int  # when they were last seen in their home region
    arrived_s: int
    settled_s: int  # from when they count as staying


def strange_town(timeline: Timeline, fixes: Sequence[Fix], now_s: int) -> TownStay | None:
    """`fixes` are those of the last `SEEN_WITHIN_S`. Old data, imported now, gives None."""
    visits = [x for x in timeline.visits if x.start_s <= now_s]
    if not visits:
        return None
    last, lat, lon = visits[-1], *np.array([x[:2] for x in timeline.areas]).T
    area, seen_s = timeline.areas[last.area], min(last.end_s, now_s)
    if fixes and (fix_s := int(fixes[-1].time.timestamp())) > seen_s:
        if apart_m(area[:2], (fixes[-1].lat, fixes[-1].lon)) > STILL_THERE_M:
            return None  # on the move, and the next stop will tell
        seen_s = fix_s
    if now_s - seen_s > SEEN_WITHIN_S or area.hidden:
        return None

    labels = np.array([x.area for x in visits])
    days = np.array([(x.start_s + x.offset_s) // DAY_S for x in visits])
    homes = [label for label, x in enumerate(timeline.areas) if x.role == HOME]
    home = homes[0] if homes else _most_days(labels, days)
    at_home = distance_m(lat[home], lon[home], lat, lon)[labels] <= HOME_REGION_M
    if at_home[-1] or len(np.unique(days[at_home])) < FAMILIAR_DAYS:
        return None
    in_town = distance_m(area.lat, area.lon, lat, lon)[labels] <= TOWN_M
    first = int(np.flatnonzero(~in_town)[-1]) + 1
    arrived_s = visits[first].start_s
    if len(np.unique(days[:first][in_town[:first]])) >= FAMILIAR_DAYS:
        return None
    if now_s - arrived_s > NEW_FOR_S:
        return None
    kind = last.place and last.place.kind
    ports = [x.area for x in visits[first:] if x.place and _PORT.search(x.place.category or "")]
    is_in_port = (distance_m(area.lat, area.lon, lat[ports], lon[ports]) <= PORT_M).any()
    if kind in ("transport", "errand") or (is_in_port and kind != "lodging"):
        return None  # they may be waiting for the next leg
    settled_s = arrived_s if kind == "lodging" else arrived_s + SETTLED_S
    began_s = visits[np.flatnonzero(at_home)[-1]].end_s
    return TownStay((area.lat, area.lon), area.zone, began_s, arrived_s, settled_s)


def _most_days(labels: np.ndarray, days: np.ndarray) -> int:
    return int(np.bincount(np.unique(np.stack([labels, days]), axis=1)[0]).argmax())
