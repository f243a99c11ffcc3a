"""Which kinds of place are someone's home, and so private by default."""

import re
from functools import lru_cache

# A whole label must match, because "home" and "house" are also words in shops' and pubs' labels.
_DWELLING = re.compile(
    r"(my |private |friend s |friends |other |type |inferred |holiday |vacation |mobile )?"
    r"(home|house|residence|residential|dwelling|flat|housing)s?( private)?"
    r"|(detached|semi ?detached|terraced|town|row|farm|fraternity|sorority|frat)( ?house)s?"
    r"|detached|semi ?detached|bungalow|duplex|houseboat|static caravan|loft"
    r"|(apartment|condo|condominium)s?( (building|complex|block|house)s?)?( or condo)?"
    r"|(college |university |student )?(dorm|dormitory|dormitories|residence hall)s?( room)?"
    r"|halls? of residence|block of flats|student (housing|accommodation)"
    r"|housing (development|complex|estate|society)|residential (building|area|complex)s?"
    r"|(trailer|mobile home) park|assisted living|(nursing|retirement) home"
    r"|craftsman|sub ?premise"
)
# Between the levels of a hierarchy ("Food:Pizza"), a tag and its value, or the items of a list.
_LEVELS = re.compile(r"[:;,|>=]")
# The top level of Foursquare's early hierarchy, which holds offices as well.
_MIXED_GROUP = re.compile(r"homes?\W+work\W+others?")


@lru_cache(maxsize=4096)
def is_residential(category: str | None) -> bool:
    """Whether a category, as Foursquare, Weeplaces, Gowalla, Google or OSM spell it, is a home."""
    if not category:
        return False
    text = _MIXED_GROUP.sub("", category.casefold())
    if re.match(r"\s*(shop|craft|office|highway)\s*[=:]", text):
        return False  # an OSM key that rules out a dwelling, whatever its value
    return any(_is_dwelling(level) for level in _LEVELS.split(text))


def _is_dwelling(label: str) -> bool:
    # "Home (private)" is judged by its head, "Apartment / Condo" by all of its alternatives:
    # one of them is not enough, or "Furniture / Home" would count.
    head = label.partition("(")[0]
    return all(_DWELLING.fullmatch(" ".join(re.findall(r"[a-z]+", x))) for x in head.split("/"))
