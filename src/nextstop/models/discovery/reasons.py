"""Why a place is in the list: the one or two causes that lifted it most above the others."""

import math

import numpy as np

from nextstop.core.compiled import compiled, compiled_with_gil
from nextstop.core.crowd import is_crowd
from nextstop.core.events import BOOKING
from nextstop.core.history.timeline import HOME, WORK
from nextstop.core.places.kinds import label_of
from nextstop.core.places.tags import Tags
from nextstop.models.discovery.adjustments import MAIN_MEALS
from nextstop.models.discovery.guide import KNOWN_OPEN, Causes, Guide
from nextstop.models.discovery.place_topics import BRAND, FIRST_TAG, PlaceTopics
from nextstop.models.discovery.topics import NO_TOPIC, narrower_category, says_little
from nextstop.models.kernels import apart_km2
from nextstop.models.serving.counts import VISITORS
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.reasons import Reasons, format_distance

MAX_REASONS = 2
WORTH_SAYING = 0.3  # of logit
DISTANCE_COUNTS = 0.4  # for less, since every result has its distance anyway
HANDY_M = 1000
MIN_VISITS = 3  # to a place that another is said to be near
GOOD_RATING, WELL_KNOWN = 3.8, 3.0
_OWN_SENTENCES = "rating", "fame", *MAIN_MEALS


class GuideReasons(Reasons):
    def __init__(self, guide: Guide, places: np.ndarray, at_s: int | None) -> None:
        super().__init__(guide.world, guide.query._replace(at_s=at_s), places)
        self._guide, self._personal, self._taste = guide, guide.personal, guide.taste
        self._catalogue, self._causes = guide.world.places, guide.causes(places)
        self._topics = PlaceTopics.of(self._catalogue)
        self._most_liked: dict[int, list[int]] = {}  # by topic, the best and latest first
        self._likenesses: dict[int, str] = {}

    def of(self, place: int, away_m: float | None) -> list[str]:
        reasons = ["You saved this place"] if place in self._personal.saved else []
        if not self.is_new(place):
            reasons += self._known(place, self._counts[place])[:1]
        causes = self._causes[place]
        for gain, cause in sorted(_gains(causes), reverse=True):
            if len(reasons) >= MAX_REASONS or gain <= (WORTH_SAYING if reasons else 0):
                break
            if said := self._sentence(cause, place, causes, away_m):
                reasons.append(said)
        if not reasons and away_m is not None:
            return [self._distance(place, away_m)]
        return reasons or ["You have no visits yet, so this rests on the catalogue"]

    def _sentence(self, cause: str, place: int, causes: Causes, away_m: float | None) -> str | None:
        """None where the data has nothing plain to say."""
        if cause == "nearness":
            return None if away_m is None else self._distance(place, away_m)
        if cause == "crowd":
            visitors, gains = self._counts[place][VISITORS], causes.gains
            to_beat = WORTH_SAYING if causes.peers >= visitors else np.inf  # they are the crowd
            if is_crowd(causes.peers) and gains["peers"] > min(gains["crowd"], to_beat):
                return f"{causes.peers:.0f} people who go where you go have been here"
            return f"{visitors:,} people have been here" if visitors else None
        if cause == "taste":
            is_liked = causes.gains["feedback"] > 0 and causes.liked_topic != NO_TOPIC
            return (
                self._liked(place, causes.liked_topic) if is_liked else self._visited(place, causes)
            )
        if cause in MAIN_MEALS:
            return f"Somewhere for {cause}"
        if cause == "open":
            return f"Open {'then' if self._query.at_s else 'now'}, by its stated hours"
        found = self._catalogue[place]
        return renown(cause, found.tags, found.label)

    def _liked(self, place: int, topic: int) -> str:
        if topic not in self._most_liked:
            taste = self._taste
            alike = np.flatnonzero(self._has(topic) & (taste.verdicts > 0))[::-1]
            order = np.argsort(-taste.verdicts[alike], kind="stable")
            self._most_liked[topic] = taste.rows[alike[order]].tolist()
        rows = self._most_liked[topic]
        if (row := next((x for x in rows if x != place), None)) is None:
            is_news = rows and place not in self._personal.saved
            return f"You {self._verb(place)} this place" if is_news else ""
        if row not in self._likenesses:
            name, verb = self._name_if_shown(row), self._verb(row)
            said = f"Like {name}, which you {verb}" if name else f"You {verb} one like it"
            self._likenesses[row] = said
        said = self._likenesses[row]
        if said.startswith("Like ") and (what := self._all_that_is_shared(place, row, topic)):
            return f"{what}, like{said.removeprefix('Like')}"
        return said

    def _all_that_is_shared(self, place: int, liked: int, topic: int) -> str | None:
        """A ramen bar is like a sushi bar only in being Japanese, so the reason must say so."""
        own, theirs = self._topics.of_places(self._catalogue, np.array([place, liked]))[
            :, :BRAND
        ].tolist()
        is_partly_alike = set(theirs[FIRST_TAG:]) - {NO_TOPIC, *own}
        return self._label(place, topic) if is_partly_alike and topic in own else None

    def _label(self, place: int, topic: int) -> str | None:
        """Of the place's category or tag that gives it the topic."""
        catalogue, index = self._catalogue, self._topics
        if topic == index.by_category[category := catalogue.table["guide_category"][place]]:
            return label_of(catalogue.categories[category])
        at, count = catalogue.table[["tags_at", "tag_count"]][place].item()
        codes = catalogue.tags.pool[at : at + count]
        return label_of(str(catalogue.tags.pair(int(codes[index.by_pair[codes] == topic][0]))[1]))

    def _verb(self, row: int) -> str:
        personal, interest = self._personal, self._taste.interest
        if row in personal.liked:
            return "liked"
        if (stars := dict(personal.rated).get(row, 0)) > 3:
            return f"rated {stars:g}"
        if row in personal.saved:
            return "saved"
        return "booked" if BOOKING in interest.kinds[interest.places == row] else "looked at"

    def _visited(self, place: int, causes: Causes) -> str | None:
        taste, category = self._taste, self._catalogue.table["guide_category"].item(place)
        topic = int(causes.visited_topic or self._topics.by_category.item(category))
        if topic == NO_TOPIC:
            return None
        count, visits, first = _visited_alike(taste.topics, taste.rows, taste.visits, topic, place)
        if visits < 2:
            return None
        what = self._label(place, topic)
        if count > 1:
            return f"{what}, like {count} places that you have been to"
        name = self._name_if_shown(first)
        which = f"{name}, where" if name else "a place where"
        return f"{what}, like {which} you have been {'twice' if visits == 2 else f'{visits} times'}"

    def _has(self, topic: int) -> np.ndarray:
        """Which of the user's places have it."""
        return np.asarray((self._taste.topics[:, :BRAND] == topic).any(axis=1))

    def _name_if_shown(self, row: int) -> str | None:
        """It may have become private, or been withdrawn, since the user knew it."""
        own = Filters(listed=self._personal.listed if self._catalogue.table["private"][row] else ())
        return (
            self._name(row) if allowed(self._world, self._query, np.array([row]), own)[0] else None
        )

    def _distance(self, place: int, away_m: float) -> str:
        catalogue = self._catalogue
        own, visits, metres = _handiest(catalogue.table, self._guide.search.profile.places, place)
        if self._query.near is not None or not visits:
            return super()._distance(place, away_m)
        name, label = (
            self._name(own),
            label_of(catalogue.categories[catalogue.table["category"][own]]),
        )
        if name in (HOME, WORK):
            return f"{format_distance(metres)} from {name}"
        where = f"{name}, where" if name else f"the {label or 'place'} where"
        return f"{format_distance(metres)} from {where} you have been {visits} times"


def renown(cause: str, tags: Tags, label: str | None) -> str | None:
    """What a place's own tags say for it, by its "rating" or its "fame"."""
    rating, raters, fame = (tags.get(x) for x in ("rating", "ratings", "fame"))
    if cause == "rating" and isinstance(rating, int | float) and rating >= GOOD_RATING:
        by = f" by {raters:,} people" if isinstance(raters, int) and raters > 1 else ""
        return f"Rated {rating:.1f} out of 5{by}"
    if cause == "rating" and isinstance(raters, int) and raters >= 10:
        return f"Popular, with {raters:,} ratings"
    if cause == "fame" and isinstance(fame, int | float) and fame >= WELL_KNOWN:
        if label and says_little(label) and (narrower := narrower_category(tags)):
            label = label_of(narrower)
        return f"A well-known {(label or 'place').lower()}"
    return None


def _gains(causes: Causes) -> list[tuple[float, str]]:
    """Causes that one sentence tells of count together."""
    gain = causes.gains.get
    found = [
        (gain("topic", 0) + gain("visits", 0) + gain("feedback", 0) + gain("travel", 0), "taste"),
        (gain("crowd", 0) + gain("peers", 0) + gain("trend", 0), "crowd"),
        (DISTANCE_COUNTS * gain("nearness", 0), "nearness"),
        (gain("open", 0) - KNOWN_OPEN, "open"),  # it is news only where the like of it is shut
    ]
    return found + [(amount, x) for x in _OWN_SENTENCES if (amount := gain(x, 0))]


@compiled_with_gil
def _visited_alike(
    topics: np.ndarray, rows: np.ndarray, visits: np.ndarray, topic: int, place: int
) -> tuple[int, int, int]:
    """The user's other places with the topic: how many, their visits, and the first of them."""
    count, total, first = 0, 0.0, -1
    for i in range(len(rows) - 1, -1, -1):
        has_it = False
        for k in range(BRAND):
            has_it |= topics[i, k] == topic
        if has_it and visits[i] > 0 and rows[i] != place:
            count, total, first = count + 1, total + visits[i], rows[i]
    return count, int(total), first


@compiled
def _handiest(table: np.ndarray, own: np.ndarray, place: int) -> tuple[int, int, int]:
    """The user's place that this one is best said to be near, its visits, and the metres to it."""
    found, best = (0, 0, 0), 0.0
    for entry in own:
        away_m = 1000 * math.sqrt(apart_km2(table[place], entry))
        is_handy = entry.visits >= MIN_VISITS and away_m <= HANDY_M and entry.place != place
        if is_handy and entry.visits / (away_m + 200) > best:
            best, found = (
                entry.visits / (away_m + 200),
                (entry.place, int(entry.visits), round(away_m)),
            )
    return found
