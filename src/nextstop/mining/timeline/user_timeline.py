"""A timeline whose areas keep their ids from one derivation to the next."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from nextstop.core.history.timeline import STAND_IN_PREFIX, StoredArea
from nextstop.core.records.places import Place
from nextstop.mining.areas import match_areas
from nextstop.mining.timeline.building import Timeline


@dataclass(frozen=True)
class UserTimeline(Timeline):
    area_ids: list[str]

    def stand_in(self, label: int) -> Place:
        """The private place that stands for an area."""
        area, place_id = self.areas[label], STAND_IN_PREFIX + self.area_ids[label]
        return Place(place_id, area.lat, area.lon, area.zone, True, name=area.name)

    def identities(self, label: int) -> list[str]:
        """The ids of the places that are the area itself: its private ones and its main one."""
        return [self.stand_in(label).id, *(place.id for place in self.areas[label].own_places)]

    def stored_areas(self) -> list[StoredArea]:
        return [StoredArea(x, *a[:2]) for x, a in zip(self.area_ids, self.areas, strict=True)]


def with_lasting_ids(found: Timeline, old: Sequence[StoredArea]) -> UserTimeline:
    earlier = match_areas([area[:2] for area in found.areas], [area[1:] for area in old])
    ids = [old[i].id if i >= 0 else secrets.token_hex(6) for i in earlier.tolist()]
    return UserTimeline(found.visits, found.areas, found.area_of_edit, ids)
