"""Places that are like a given one: of its kind, close to it, and with the same visitors."""

from dataclasses import replace

import numpy as np

from nextstop.core.crowd import is_crowd
from nextstop.core.geo import distance_m
from nextstop.core.world import World
from nextstop.models.discovery.candidates import candidates, search_of
from nextstop.models.discovery.guide import ANYWHERE_M, WIDENINGS
from nextstop.models.discovery.profile import profile_of_place
from nextstop.models.discovery.topics import NO_TOPIC
from nextstop.models.query import Query, Scores
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.ranking import first_of
from nextstop.models.serving.reasons import format_distance

SAME_TOPIC, SAME_VISITORS, DISTANCE, POPULARITY, SAME_NAME = 2.0, 2.5, 0.7, 0.1, -2.0


def similar(
    world: World, query: Query, filters: Filters, place: int, length: int
) -> tuple[Scores, list[list[str]]]:
    """The best first, with the reasons for each. The user's taste plays no part."""
    catalogue, table, at = world.places, world.places.table, world.places.position(place)
    search = search_of(world, query, np.zeros(0, np.int64), filters.selection)
    index, category = search.place_index, table["guide_category"][place]
    search = search._replace(
        profile=profile_of_place(world, index, place, query.near or at),
        kinds=index.kinds[[category]],
    )
    filters = replace(filters, unwanted=[*filters.unwanted, place])
    in_both: dict[int, float] = {}

    def ranked(scale: int) -> Scores:
        found = candidates(search, np.array(filters.listed, np.int32), ANYWHERE_M, scale, True)
        found = found[allowed(world, query, found["place"], filters)]
        rows, spots = found["place"], table[found["place"]]
        in_both.update(zip(rows.tolist(), found["peers"].tolist(), strict=True))
        shared = np.where(is_crowd(found["peers"]), found["item_cf"], 0)
        name = catalogue.names[place]
        values = (
            SAME_TOPIC * (index.topics[spots["guide_category"]] == index.topics[category])
            + SAME_VISITORS * np.sqrt(shared / (shared.max(initial=0) + 1e-9))
            - DISTANCE
            * np.log1p(distance_m(*(query.near or at), spots["lat"], spots["lon"]) / 1000)
            + POPULARITY * np.log1p(found["visitors"])
            + SAME_NAME
            * np.array([bool(name) and catalogue.names[x] == name for x in rows.tolist()])
        )
        return Scores(rows, values).take(np.lexsort((rows, -values)))

    def reasons(row: int) -> list[str]:
        given, other, said = catalogue[place], catalogue[row], []
        if index.topics[table["guide_category"][row]] == index.topics[category] != NO_TOPIC:
            said.append(f"The same sort of place: {other.label}")
        elif other.kind:
            said.append(f"The same kind of place: {other.kind}")
        if is_crowd(in_both[row]):
            said.append(f"At least {in_both[row]:.0f} people have been to both")
        away = format_distance(float(distance_m(*at, other.lat, other.lon)))
        return [*said, f"{away} from {given.name or 'it'}"]

    scores = first_of(map(ranked, WIDENINGS), length)
    return scores, list(map(reasons, scores.places.tolist()))
