"""How many of some places have each tag. A count is what a filter for that tag would find."""

from collections import defaultdict

import numpy as np

from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.selection import ADDITIVE, Selector
from nextstop.core.places.tag_index import hash_of
from nextstop.core.places.tags import NUMBERS
from nextstop.core.records.places import TagCount

MAX_VALUES = 30  # of one key
MAX_LISTED_NUMBERS = 8  # a key with more distinct ones is a range


def count_tags(catalogue: Catalogue, rows: np.ndarray) -> list[TagCount]:
    """The commonest keys first, and each one's commonest values."""
    selector, places = Selector.of(catalogue), catalogue.table.take(rows)
    own_of, own = catalogue.tags.spread(places)
    implied_of, implied = selector.implied.spread(selector.implied_runs[places["category"]])
    pairs = np.append(catalogue.tags.pairs[own], selector.implied.pairs[implied])
    owners = np.append(own_of, implied_of)
    # Sums of hashes and positions, which wrap round, stand for pairs of the two.
    with_key = pairs["key"] + owners
    is_overridden = np.isin(with_key, with_key[: len(own)]) & (np.arange(len(pairs)) >= len(own))
    is_overridden &= ~np.isin(pairs["key"], list(map(hash_of, ADDITIVE)))
    counted = np.flatnonzero(~is_overridden)
    counted = counted[np.unique((pairs["match"] + owners)[counted], return_index=True)[1]]
    counted.sort()
    _, firsts, counts = np.unique(pairs["match"][counted], return_index=True, return_counts=True)
    by_key: dict[str, list[TagCount]] = defaultdict(list)
    for at, count in zip(counted[firsts].tolist(), counts.tolist(), strict=True):
        index, code = (
            (catalogue.tags, own[at])
            if at < len(own)
            else (selector.implied, implied[at - len(own)])
        )
        key, value = index.pair(int(code))
        by_key[key].append(TagCount(key, value, count))
    ordered = sorted(by_key.items(), key=lambda x: (-sum(each.count for each in x[1]), x[0]))
    return [each for key, found in ordered for each in _listed(key, found)]


def _listed(key: str, found: list[TagCount]) -> list[TagCount]:
    numbers = {x.value: x.count for x in found if isinstance(x.value, int | float)}
    if len(numbers) > MAX_LISTED_NUMBERS or (key in NUMBERS and key != "price"):
        texts = [x for x in found if isinstance(x.value, str)]
        found = [TagCount(key, None, sum(numbers.values()), min(numbers), max(numbers)), *texts]
    return sorted(found, key=lambda x: (-x.count, str(x.value)))[:MAX_VALUES]
