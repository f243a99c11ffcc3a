"""Places that are like a given one, or that the same people go to."""

from dataclasses import replace

import numpy as np

from nextstop.core.crowd import is_crowd
from nextstop.core.geo import distance_m
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.conditions import Condition, TagTest
from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.places.selection import Selection, Selector
from nextstop.core.places.tag_index import hash_of
from nextstop.core.places.tags import KINDS_KEY
from nextstop.core.world import World
from nextstop.models.discovery.candidates import candidates
from nextstop.models.discovery.guide import ANYWHERE_M, DAY_TRIP_M, WIDENINGS, search_for
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.place_topics import BRAND, CATEGORY, FIRST_TAG, PlaceTopics
from nextstop.models.discovery.profile import profile_of_place
from nextstop.models.discovery.topics import NO_TOPIC, codes_of, family_of, narrower_category
from nextstop.models.query import Query, Scores
from nextstop.models.serving.boosts import factors_of
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.ranking import first_of
from nextstop.models.serving.reasons import format_distance

SAME_TAGS, SAME_CATEGORY, SAME_VISITORS, SAME_NAME = 3.0, 2.0, 2.5, -2.0
DISTANCE, POPULARITY, FAME, PRICE = 0.7, 0.1, 0.1, 0.3
_NUMBERS = np.array([hash_of("price"), hash_of("fame")])


def similar(
    world: World, query: Query, filters: Filters, place: int, length: int, across_kinds: bool
) -> tuple[Scores, list[list[str]]]:
    """The best first, with the reasons for each. The user's taste plays no part."""
    catalogue, table, at = world.places, world.places.table, world.places.position(place)
    index, topics = PlaceIndex.of(world), PlaceTopics.of(catalogue)
    own = topics.of_places(catalogue, np.array([place]))[0]
    sorts = _sorts_of(catalogue, place)
    alike = None if across_kinds else _alike(world, sorts, own, filters.selection)
    is_free = filters.radius_m is None and filters.among is None
    filters = replace(
        filters, unwanted=[*filters.unwanted, place], selection=alike or filters.selection
    )
    search = search_for(world, query, filters.selection)
    search = search._replace(profile=profile_of_place(world, index, place, query.near or at))
    tags, in_both = own[FIRST_TAG:BRAND][own[FIRST_TAG:BRAND] != NO_TOPIC], dict[int, float]()

    def ranked(scale: int) -> Scores:
        found = candidates(search, np.array(filters.listed, np.int32), ANYWHERE_M, scale, True)
        keep = allowed(world, query, found["place"], filters)
        found = found[keep if alike else keep & is_crowd(found["peers"])]
        rows, spots, name = found["place"], table[found["place"]], catalogue.names[place]
        in_both.update(zip(rows.tolist(), found["peers"].tolist(), strict=True))
        shared = np.where(is_crowd(found["peers"]), found["item_cf"], 0)
        values = SAME_VISITORS * np.sqrt(shared / (shared.max(initial=0) + 1e-9))
        away_km = distance_m(*(query.near or at), spots["lat"], spots["lon"]) / 1000
        values -= DISTANCE * np.log1p(away_km) * (1 if alike else 0.1)
        values += SAME_NAME * np.array(
            [bool(name) and catalogue.names[x] == name for x in rows.tolist()]
        )
        if alike:
            theirs = topics.of_places(catalogue, rows)[:, :BRAND]
            common = np.isin(theirs, tags).sum(axis=1)
            either = len(tags) + np.count_nonzero(theirs[:, FIRST_TAG:], axis=1) - common
            prices, fames = catalogue.tags.numbers(table, np.append(rows, place), _NUMBERS)
            values += SAME_TAGS * np.minimum((common + 0.25) / (either + 0.25), 1)
            topic = codes_of(sorts[0])[1]
            is_same = index.topics[spots["guide_category"]] == topic
            if len(sorts) > 1:  # a park that is listed as an attraction is still a park
                is_same |= (theirs == topic).any(axis=1)
            values += SAME_CATEGORY * is_same
            values += POPULARITY * np.log1p(found["visitors"]) + FAME * np.nan_to_num(fames[:-1])
            values -= PRICE * np.nan_to_num(np.abs(prices[:-1] - prices[-1]))
        values += np.log(factors_of(filters.boosts, rows))
        order, is_near = np.lexsort((rows, -values)), away_km <= DAY_TRIP_M / 1000
        # A short list is better than one that is filled from another country.
        return Scores(rows, values).take(
            order[is_near[order]] if is_free and is_near.any() else order
        )

    def reasons(row: int) -> list[str]:
        said = [f"At least {in_both[row]:.0f} people have been to both"] * bool(
            is_crowd(in_both[row])
        )
        said[:0] = (
            [f"The same sort of place: {_in_common(catalogue, row, own, sorts[-1])}"]
            if alike
            else []
        )
        away = format_distance(float(distance_m(*at, *catalogue.position(row))))
        return [*said, f"{away} from {catalogue.names[place] or 'it'}"]

    scores = first_of(map(ranked, WIDENINGS if alike else WIDENINGS[1:2]), length)
    return scores, list(map(reasons, scores.places.tolist()))


def _sorts_of(catalogue: Catalogue, place: int) -> list[str]:
    """Its category. One as vague as "attraction" comes after another that says what it is."""
    category = catalogue.categories[catalogue.table["guide_category"][place]]
    is_vague = category and codes_of(category)[1] == NO_TOPIC
    narrower = narrower_category(catalogue[place].tags) if is_vague else None
    return [narrower, category] if narrower else [category]


def _alike(
    world: World, sorts: list[str], own: np.ndarray, asked: Selection | None
) -> Selection | None:
    """Those that share a tag's topic or, unless that says less, a category's. None with neither."""
    catalogue, index, topics = world.places, PlaceIndex.of(world), PlaceTopics.of(world.places)
    category, names = sorts[-1], catalogue.categories.names
    if not category:
        return None
    tags = [x for x in own[FIRST_TAG:BRAND].tolist() if x != NO_TOPIC]
    # "Fast food" says how a burger bar serves, but "Pub" says what a pub with burgers is.
    by_category = not tags or kind_of(category) not in ("food", "sport")
    wanted = [*tags, *([own[CATEGORY]] if by_category and own[CATEGORY] else [])]
    named = {names[x] for x in np.flatnonzero(np.isin(index.topics, wanted))}
    for sort in sorts if by_category else ():
        family, (kind, topic) = family_of(sort), codes_of(sort)
        for other in np.flatnonzero(index.kinds == kind).tolist():
            is_same = index.topics[other] == topic != NO_TOPIC or names[other] == sort
            if is_same or (family and family_of(names[other]) == family):
                named.add(names[other])
    tests = [test for topic in wanted for test in topics.tests_for(catalogue, topic)]
    conditions = [Condition((*tests, TagTest("categories", tuple(sorted(named)))))]
    if not (asked and asked.says_what):
        kinds = tuple(sorted({kind_of(x) or "" for x in sorts}))
        conditions.append(Condition((TagTest(KINDS_KEY, kinds),)))
    if asked is None:
        return Selector.of(catalogue).select(conditions)
    return Selector.of(catalogue).select([*conditions, *asked.conditions], asked.among)


def _in_common(catalogue: Catalogue, row: int, own: np.ndarray, sort: str) -> str | None:
    """A tag or a further category that the place shares, or else its own category."""
    at, count = catalogue.table[["tags_at", "tag_count"]][row].item()
    codes, tags = catalogue.tags.pool[at : at + count], own[FIRST_TAG:BRAND]
    shared = codes[np.isin(PlaceTopics.of(catalogue).by_pair[codes], tags[tags != NO_TOPIC])]
    category = catalogue.categories[catalogue.table["guide_category"][row]]
    if isinstance(listed := catalogue[row].tags.get("categories"), list) and sort in listed:
        category = sort
    return label_of(str(catalogue.tags.pair(int(shared[0]))[1]) if len(shared) else category)
