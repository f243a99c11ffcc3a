"""An Overture place's category, judged by where its taxonomy puts it."""

from functools import lru_cache

from nextstop.core.places.kind_rules import plain, rule_files
from nextstop.core.places.kinds import DESTINATIONS, is_residential, kind_of

# The kinds that a branch of the taxonomy can hold. The deepest branch that is listed counts.
_BRANCHES = {
    "arts_and_entertainment": "culture nightlife sport outdoors",
    "lottery_vendor": "errand",
    "nightlife_venue": "nightlife",
    "social_club": "nightlife sport work",
    "spiritual_advising": "errand",
    "ticket_office_or_booth": "errand",
    "community_and_government": "errand work culture outdoors",
    "cultural_and_historic": "culture worship outdoors",
    "religious_landmark": "culture worship",
    "religious_retreat_or_center": "worship",
    "education": "education work",
    "library": "culture",
    "food_and_drink": "food cafe nightlife",
    "casual_eatery": "food cafe shopping",
    "alcoholic_beverage_venue": "nightlife transport",
    "non_alcoholic_beverage_venue": "cafe",
    "geographic_entities": "outdoors transport work other",
    "health_care": "health",
    "lifestyle_services": "errand health",
    "lodging": "lodging",
    "services_and_business": "work errand health",
    "family_service": "errand education",
    "shopping": "shopping errand health cafe",
    "sports_and_recreation": "sport outdoors culture",
    "recreational_equipment_rental": "errand sport transport culture",
    "sport_or_fitness_facility": "sport",
    "travel_and_transportation": "transport errand",
    "travel_service": "errand culture",
}
# Overture guesses its alternates, and a dentist or a firm is nowhere to go out to.
_NEVER_DESTINATIONS = "work", "health", "education", "home"


@lru_cache(maxsize=16384)
def categories_of(hierarchy: tuple[str, ...], alternates: tuple[str, ...]) -> list[str]:
    """The main one first, and then its ancestors of the same kind, and its alternates.

    The hierarchy runs from the most general to the place's own, and may be that alone.
    """
    if not hierarchy:
        return [x for x in alternates if not is_residential(x)]
    main = _main(hierarchy)
    kind = kind_of(main)
    ancestors = [x for x in hierarchy[-2:0:-1] if kind_of(x) == kind]
    barred = ("home", *DESTINATIONS) if kind in _NEVER_DESTINATIONS else ("home",)
    others = [x for x in alternates if kind_of(x) not in barred]
    return list(dict.fromkeys([main, *ancestors, *others]))


def _main(hierarchy: tuple[str, ...]) -> str:
    """Its own word alone, unless that misleads: a farm among the businesses is no day out."""
    *ancestors, own = hierarchy
    kinds = next((_BRANCHES[x].split() for x in reversed(hierarchy) if x in _BRANCHES), None)
    is_settled = any((x := rules.categories.get(plain(own))) and x.kind for rules in rule_files())
    if not (kinds and ancestors) or is_settled or is_residential(own):
        return own
    choices = own, *(f"{x}:{own}" for x in reversed(ancestors)), *reversed(ancestors)
    return next((x for x in choices if kind_of(x) in kinds), own)
