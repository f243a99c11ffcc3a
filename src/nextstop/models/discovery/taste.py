"""What a user's visits, events, ratings, likes and dislikes say of places like those.

They count first for a place's narrowest topics, such as its cuisine, and for its kind only as they
mount up. The network has matched visits to the candidates' categories, but not to their tags.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.places.conditions import Condition
from nextstop.core.places.selection import Selector
from nextstop.core.world import NOTHING_SAID
from nextstop.models.discovery.candidates import REACH_M, Search
from nextstop.models.discovery.interest import interest_of
from nextstop.models.discovery.place_topics import BRAND, CATEGORY, COLUMNS, FIRST_TAG, PlaceTopics
from nextstop.models.discovery.topics import NO_KIND, NO_TOPIC
from nextstop.models.kernels import numbered

# These were set by reading lists, since no public data has both visits and cuisines or dislikes.
USUAL_SHARE, DOUBT = 0.1, 3.0  # of one topic among a kind's visits, and visits that hide a taste
SAVE_AS_LIKE, STAR_AS_LIKE = 0.5, 0.6  # each star above or below three
BESIDE_TAGS = 0.3  # what a category counts for where tags say more
LIKED, DISLIKED, MOST_DISLIKED, DISLIKED_BRAND = 1.0, 1.0, 4.0, 1.5
KIND_LIKED, KIND_DISLIKED = 0.5, 0.35
LIKES_FOR_A_KIND, DISLIKES_FOR_A_KIND = 1, 3  # that count for nothing yet
FAVOURITES, OF_EACH = 3, 8


class Liking(NamedTuple):
    """For each candidate: what visits and feedback add to its logit, and for which topic."""

    topics: np.ndarray  # as `PlaceTopics.of_places` gives them
    by_visits: np.ndarray
    visited_topic: np.ndarray
    by_feedback: np.ndarray
    liked_topic: np.ndarray


class Taste:
    """One user's, for one question.

    Attributes:
        rows: The places that they have visited, then those of their events, then those judged.
        visits: How often they visited each.
        verdicts: What they said of each, with 1 for a like and -1 for a dislike.
    """

    def __init__(self, search: Search) -> None:
        self._search, self._catalogue = search, search.world.places
        self._index = PlaceTopics.of(self._catalogue)
        personal = search.world.personal.get(search.query.user, NOTHING_SAID)
        said = [(x, SAVE_AS_LIKE) for x in personal.saved] + [(x, 1.0) for x in personal.liked]
        said += [(x, -1.0) for x in personal.disliked]
        said += [(x, STAR_AS_LIKE * (stars - 3)) for x, stars in personal.rated]
        own, self.interest = search.profile.places, interest_of(search.world, search.query)
        said[:0] = zip(self.interest.places.tolist(), self.interest.strengths.tolist(), strict=True)
        self.rows = np.concatenate([own["place"], np.array([row for row, _ in said], np.int64)])
        self.visits, self.verdicts = np.zeros(len(self.rows)), np.zeros(len(self.rows))
        self.visits[: len(own)] = own["visits"] * (own["interest"] > 0)
        self.verdicts[len(own) :] = [verdict for _, verdict in said]
        self._has_a_say = len(self.rows) > len(own) or self._index.in_tags

    @cached_property
    def topics(self) -> np.ndarray:
        """Of each of `rows`."""
        return self._index.of_places(self._catalogue, self.rows)

    def of(self, places: np.ndarray) -> Liking:
        topics = self._index.of_places(self._catalogue, places)
        if not self._has_a_say:
            none = np.zeros(len(places))
            return Liking(topics, none, none, none, none)
        own = self.topics, self._kinds(self.rows, self.topics), self.visits, self.verdicts
        return Liking(topics, *_liking(own, topics, self._kinds(places, topics)))

    def candidates(self) -> np.ndarray:
        """The nearest places that are tagged with the user's favourite topics."""
        search, catalogue, found = self._search, self._catalogue, [self.rows[:0]]
        if not (self._index.in_tags and len(centres := search.profile.centres)):
            return found[0]
        for topic in _favourites(self.topics, self.visits, self.verdicts).tolist():
            if tests := self._index.tests_for(catalogue, topic):
                selection = Selector.of(catalogue).select([Condition(tests)])
                grid = search.place_index.selected(search.world, selection).by_kind
                found.append(grid.around(catalogue.table, search.kinds, OF_EACH, centres, REACH_M))
        return np.concatenate(found)

    def _kinds(self, rows: np.ndarray, topics: np.ndarray) -> np.ndarray:
        """A vague place speaks for no kind."""
        index = self._search.place_index
        categories = self._catalogue.table["guide_category"][rows]
        is_vague = (index.topics[categories] == NO_TOPIC) & (topics[:, FIRST_TAG] == NO_TOPIC)
        return np.where(is_vague, NO_KIND, index.kinds[categories])


@compiled
def _favourites(topics: np.ndarray, visits: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
    """Of the topics that tags gave."""
    tagged = topics[:, FIRST_TAG:BRAND].copy().ravel()
    numbers, count = numbered(tagged)
    weights, codes = np.zeros(count), np.zeros(count, np.int64)
    for j in range(len(tagged)):
        i = j // (BRAND - FIRST_TAG)
        weights[numbers[j]] += (math.sqrt(visits[i]) + 2 * verdicts[i]) * (tagged[j] != NO_TOPIC)
        codes[numbers[j]] = tagged[j]
    found, size = np.empty(FAVOURITES, np.int64), 0
    while size < FAVOURITES and count and weights.max() > 1:
        best = weights.argmax()
        found[size], weights[best], size = codes[best], 0, size + 1
    return found[:size]


@compiled
def _liking(own: tuple, topics: np.ndarray, kinds: np.ndarray) -> tuple:
    own_topics, own_kinds, visits, verdicts = own
    numbers, count = numbered(np.concatenate((own_topics.ravel(), topics.ravel())))
    mine, theirs = numbers[: own_topics.size], numbers[own_topics.size :]
    visited, said, judged = np.zeros(count), np.zeros(count), np.zeros(count)
    kind_visits, kind_said = np.zeros(NO_KIND + 1), np.zeros(NO_KIND + 1)
    for i in range(len(visits)):
        has_tags, weight = own_topics[i, FIRST_TAG] != NO_TOPIC, math.sqrt(visits[i])
        kind_visits[own_kinds[i]] += weight
        for k in range(COLUMNS):
            number = mine[i * COLUMNS + k]
            visited[number] += weight
            said[number] += verdicts[i] * (BESIDE_TAGS if k == CATEGORY and has_tags else 1)
            judged[number] += verdicts[i] != 0
    for i in range(len(visits)):  # five disliked pizzerias are one piece of evidence about food
        k = FIRST_TAG if own_topics[i, FIRST_TAG] != NO_TOPIC else CATEGORY
        alike = judged[mine[i * COLUMNS + k]] if own_topics[i, k] != NO_TOPIC else 1
        kind_said[own_kinds[i]] += verdicts[i] / max(alike, 1)

    by_visits, by_feedback = np.zeros(len(kinds)), np.zeros(len(kinds))
    visited_topic, liked_topic = np.zeros(len(kinds), np.int64), np.zeros(len(kinds), np.int64)
    for i in range(len(kinds)):
        best, worst = 0.0, 0.0
        for k in range(BRAND):
            if topics[i, k] == NO_TOPIC:
                continue
            number = theirs[i * COLUMNS + k]
            seen = visited[number] * (k != CATEGORY)
            lift = seen / (kind_visits[kinds[i]] + DOUBT) / USUAL_SHARE
            gain = math.log(min(max(lift, 1.0), 10.0)) * seen / (seen + 1.5)
            if gain > by_visits[i]:
                by_visits[i], visited_topic[i] = gain, topics[i, k]
            if said[number] > best:
                best, liked_topic[i] = said[number], topics[i, k]
            worst = min(worst, said[number])
        by_feedback[i] = LIKED * math.sqrt(min(best, 9)) - min(-DISLIKED * worst, MOST_DISLIKED)
        if topics[i, BRAND] != NO_TOPIC and said[theirs[i * COLUMNS + BRAND]] < 0:
            by_feedback[i] -= DISLIKED_BRAND
        if kinds[i] != NO_KIND:
            net, regular = kind_said[kinds[i]], 0.3 * kind_visits[kinds[i]]
            by_feedback[i] += KIND_LIKED * math.sqrt(min(max(net - LIKES_FOR_A_KIND, 0), 9))
            by_feedback[i] -= min(KIND_DISLIKED * max(-net - DISLIKES_FOR_A_KIND - regular, 0), 3)
    return by_visits, visited_topic, by_feedback, liked_topic
