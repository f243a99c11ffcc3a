"""What changes in the guide when places are wanted along a way, and not around a spot."""

import numpy as np

from nextstop.models.discovery.candidates import Search
from nextstop.models.discovery.judgement import Judgement
from nextstop.models.discovery.profile import spot_at
from nextstop.models.serving.corridor import Corridor

CENTRES, LEAST_DETOURS = 12, 300
COST_AT_THE_EDGE = 2.0  # logits


def search_along(search: Search, corridor: Corridor) -> Search:
    """Candidates come from the whole way, and those with the least detours are among them."""
    catalogue = search.world.places
    rows = corridor.places_near(catalogue)
    rows = rows[search.wants(rows)]
    away_m = corridor.away_m(catalogue.table["lat"][rows], catalogue.table["lon"][rows])
    nearest = rows[np.argsort(away_m, kind="stable")[:LEAST_DETOURS]]
    query = search.query._replace(extra=np.append(search.query.extra, nearest).astype(np.int32))
    centres = np.concatenate([spot_at(*x) for x in corridor.stations(CENTRES)])
    return search._replace(query=query, profile=search.profile._replace(centres=centres))


def for_detours(
    search: Search, corridor: Corridor, places: np.ndarray, judgement: Judgement | None
) -> np.ndarray:
    """Logits to add. The detour takes the place of nearness, which would favour the start."""
    table = search.world.places.table
    away_m = corridor.away_m(table["lat"][places], table["lon"][places])
    nearness = judgement.causes(places)["nearness"] if judgement and len(places) else 0
    return np.asarray(-COST_AT_THE_EDGE * away_m / corridor.reach_m - nearness)
