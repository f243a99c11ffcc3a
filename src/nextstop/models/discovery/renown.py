"""How well known and well liked a place is, by its tags. Each measure is in logits."""

import math

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.tag_index import hash_of

# Fitted on first visits with the crowd hidden: see docs/results/new-places.md.
OF_RATINGS = 1.5, 0.4  # per logarithm of their count, and per star
USUAL_RATING = 3.5
FEW_RATINGS = (
    10  # a rating by so many is half believed, and one with no count is taken to have them
)
# The rest were set by reading lists.
PER_FAME, PLAIN_FAME, MOST_FAME = 0.75, 1.2, 8.0  # any well-described place has the plain amount
FAME_OF_MINOR = 0.3  # a statue has an article in many languages, and is still no outing
POOR_RATING, PER_POOR_STAR = 3.0, 3.0  # people do go to such places, but would not thank us for one
PER_LOG_CONFIDENCE, SURE, LEAST_CONFIDENCE = 1.5, 0.8, 0.02
_KEYS = np.array([hash_of(x) for x in ("rating", "ratings", "fame", "confidence")])


def renown_of(
    catalogue: Catalogue, rows: np.ndarray, appeal: np.ndarray, weights: tuple = OF_RATINGS
) -> np.ndarray:
    """Three rows: for ratings, for fame, and for warning signs. `appeal` is by category."""
    numbers = catalogue.tags.numbers(catalogue.table, rows, _KEYS)
    is_minor = appeal[catalogue.table["guide_category"][rows]] < 0
    return _renown(numbers, is_minor, weights)


@compiled
def _renown(numbers: np.ndarray, is_minor: np.ndarray, weights: tuple) -> np.ndarray:
    (per_log_ratings, per_star), found = weights, np.zeros((3, len(is_minor)))
    for i in range(len(is_minor)):
        rating, count, fame, confidence = numbers[0, i], numbers[1, i], numbers[2, i], numbers[3, i]
        if rating > 0:
            count = count if count >= 0 else FEW_RATINGS
            belief = count / (count + FEW_RATINGS)
            found[0, i] += per_star * (rating - USUAL_RATING) * belief
            found[2, i] += PER_POOR_STAR * min(rating - POOR_RATING, 0) * belief
        if count > 0:
            found[0, i] += per_log_ratings * math.log1p(count / FEW_RATINGS)
        if fame > PLAIN_FAME:
            share = FAME_OF_MINOR if is_minor[i] else 1.0
            found[1, i] = share * PER_FAME * (min(fame, MOST_FAME) - PLAIN_FAME)
        if confidence < SURE:
            found[2, i] += PER_LOG_CONFIDENCE * math.log(max(confidence, LEAST_CONFIDENCE) / SURE)
    return found
