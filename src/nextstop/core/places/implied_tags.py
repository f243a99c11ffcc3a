"""What a category says of a place. Filters count it wherever the place's own tags are silent."""

from functools import lru_cache

from nextstop.core.places.kinds import kind_of
from nextstop.core.places.tags import Tags

_INDOORS = {"food": "yes", "cafe": "yes", "nightlife": "yes", "shopping": "yes", "outdoors": "no"}


@lru_cache(maxsize=16384)
def implied_tags(category: str) -> Tags:
    indoor = _INDOORS.get(kind_of(category) or "")
    return {"indoor": [indoor]} if indoor else {}
