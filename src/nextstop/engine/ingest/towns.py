"""The coarse boxes for which a user can fetch places, and which of them their history lies in."""

from collections import Counter

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.indexes.packed_texts import take
from nextstop.core.records.ingest import Box, Town
from nextstop.core.world import Personal, World

MAX_TOWNS = 5
RECENT_VISITS = 2000


def towns(world: World, user: str, near: Position | None = None) -> list[Town]:
    """The box round `near`, or else the few that hold most of the user's latest visits."""
    row, table = world.users.find(user), world.places.table
    visited = table[world.visits["place"][world.by_user[row][-RECENT_VISITS:] if row >= 0 else []]]
    boxes, left = ([] if near is None else [Box.around(near)]), visited
    while near is None and len(left) and len(boxes) < MAX_TOWNS:
        spots = Counter(left[["lat", "lon"]].tolist())
        counts = Counter[Box]()
        for spot, count in spots.items():
            counts[Box.around(spot)] += count
        boxes.append(counts.most_common(1)[0][0])
        left = left[~boxes[-1].holds(left)]
    listed = np.array(world.personal.get(row, Personal()).listed, np.int32)

    def named(box: Box) -> int:
        centre = (box.south + box.north) / 2, (box.west + box.east) / 2
        half_deg = max(box.north - box.south, box.east - box.west) / 2 + 1e-6
        rows = np.append(world.places.in_box(centre, half_deg), listed[table["private"][listed]])
        rows = rows[box.holds(table.take(rows))].tolist()
        return sum(map(bool, take(world.places.names, rows)))

    return [Town(box, int(box.holds(visited).sum()), named(box)) for box in boxes]
