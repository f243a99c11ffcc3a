"""All the topics of a place: that of its category, those of its tags, and its brand."""

from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.conditions import TagTest
from nextstop.core.places.tag_index import hash_of
from nextstop.models.discovery.topics import NO_TOPIC, narrow_topic_of, topic_of_tag

CATEGORY, FIRST_TAG, BRAND, COLUMNS = 0, 1, 4, 5  # of what `PlaceTopics.of_places` gives
_KEYS = list(map(hash_of, ("cuisine", "sport", "categories")))
_BRAND_KEY, _BRANDS_FROM = hash_of("brand"), 2**30


class PlaceTopics:
    """Get it from `PlaceTopics.of`.

    Attributes:
        by_category: The topic of each category, unless that is as broad as its kind.
        by_pair: The topic of each pair of the tag index, or a code for its brand.
        in_tags: Whether any place's tags give a topic.
    """

    _known: ClassVar["WeakKeyDictionary[Catalogue, PlaceTopics]"] = WeakKeyDictionary()

    @classmethod
    def of(cls, catalogue: Catalogue) -> "PlaceTopics":
        if (topics := cls._known.get(catalogue)) is None:
            topics = cls._known[catalogue] = cls()
        topics._catch_up(catalogue)
        return topics

    def __init__(self) -> None:
        self.by_category, self.by_pair = np.zeros((2, 0), np.int64)
        self.in_tags = False
        self._pairs_of: dict[int, list[int]] = {}

    def of_places(self, catalogue: Catalogue, rows: np.ndarray) -> np.ndarray:
        """A row for each place, in which 0 is no topic. Tags fill the columns before `BRAND`."""
        codes = self.by_category, self.by_pair
        return _gather(catalogue.table, catalogue.tags.pool, *codes, rows.astype(np.int64))

    def tests_for(self, catalogue: Catalogue, topic: int) -> tuple[TagTest, ...]:
        """A place passes one of these if its tags give it the topic."""
        values: dict[str, list[str | float]] = {}
        for code in self._pairs_of.get(topic, ()):
            if catalogue.tags.pairs["key"][code]:  # or else it has been erased
                key, value = catalogue.tags.pair(code)
                values.setdefault(key, []).append(value)
        return tuple(TagTest(key, tuple(own)) for key, own in values.items())

    def _catch_up(self, catalogue: Catalogue) -> None:
        if len(catalogue.categories) > len(self.by_category):
            fresh = catalogue.categories.names[len(self.by_category) :]
            self.by_category = np.append(self.by_category, list(map(narrow_topic_of, fresh)))
        known = len(self.by_pair)
        if len(catalogue.tags.pairs) > known:
            pairs = catalogue.tags.pairs[known:]
            topics = np.where(
                pairs["key"] == _BRAND_KEY, pairs["match"] % _BRANDS_FROM + _BRANDS_FROM, 0
            )
            for at in np.flatnonzero(np.isin(pairs["key"], _KEYS)).tolist():
                key, value = catalogue.tags.pair(known + at)
                if (topic := topic_of_tag(key, str(value))) != NO_TOPIC:
                    topics[at], self.in_tags = topic, True
                    self._pairs_of.setdefault(topic, []).append(known + at)
            self.by_pair = np.append(self.by_pair, topics)


@compiled
def _gather(
    table: np.ndarray,
    pool: np.ndarray,
    by_category: np.ndarray,
    by_pair: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    found = np.zeros((len(rows), COLUMNS), np.int64)
    for i in range(len(rows)):
        place, size = table[rows[i]], FIRST_TAG
        found[i, CATEGORY] = by_category[place.guide_category]
        for j in range(place.tags_at, place.tags_at + place.tag_count):
            topic = by_pair[pool[j]]
            is_new = topic != NO_TOPIC and topic != by_category[place.category]
            for k in range(size):
                is_new &= found[i, k] != topic
            if topic >= _BRANDS_FROM:
                found[i, BRAND] = topic
            elif is_new and size < BRAND:
                found[i, size] = topic
                size += 1
    return found
