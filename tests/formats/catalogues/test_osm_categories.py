import pytest

from nextstop.core.places.kinds import kind_of, label_of
from nextstop.formats.catalogues.osm import osm_place


@pytest.mark.parametrize(
    ("tags", "label", "kind"),
    [
        ({"shop": "outdoor"}, "Outdoor shop", "shopping"),
        ({"shop": "party;gift"}, "Party shop", "shopping"),
        ({"shop": "health_food"}, "Health food shop", "errand"),
        ({"shop": "bakery"}, "Bakery", "cafe"),
        ({"shop": "books"}, "Books", "shopping"),
        ({"leisure": "sports_centre", "sport": "climbing"}, "Climbing centre", "sport"),
        ({"leisure": "sports_centre", "sport": "multi"}, "Sports centre", "sport"),
        ({"leisure": "fitness_centre", "sport": "fitness"}, "Fitness centre", "sport"),
    ],
)
def test_a_category_keeps_the_meaning_of_its_tags(tags, label, kind):
    category = osm_place("node/1", tags, (60.0, 25.0)).details["category"]
    assert (label_of(category), kind_of(category)) == (label, kind)
