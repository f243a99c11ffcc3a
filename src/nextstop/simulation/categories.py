"""The kinds of place in the town: how many, when people go, and for how long."""

from typing import NamedTuple

HOME = "Home (private)"
OFFICE = "Office"
PARK = "Park"


class Category(NamedTuple):
    places: int
    stay_minutes: int
    hours: tuple[int, int]  # unplanned arrivals fall from the first local hour until the second
    appeal: float  # how often people go unplanned, relative to other categories
    nouns: tuple[str, ...]  # the last word of a name


CATEGORIES = {
    "Café": Category(34, 40, (7, 18), 1.2, ("Cafe", "Coffee", "Roasters")),
    "Bakery": Category(16, 20, (7, 15), 0.8, ("Bakery", "Bakehouse")),
    "Sandwich Place": Category(18, 30, (11, 15), 0.8, ("Deli", "Sandwiches")),
    "Restaurant": Category(36, 70, (11, 22), 1.0, ("Kitchen", "Bistro", "Grill", "Table")),
    "Pizza Place": Category(16, 50, (11, 22), 1.0, ("Pizza", "Pizzeria")),
    "Noodle House": Category(14, 45, (11, 22), 1.0, ("Noodles", "Ramen")),
    "Ice Cream Shop": Category(10, 20, (12, 22), 0.6, ("Creamery", "Gelato")),
    "Bar": Category(28, 70, (17, 23), 1.0, ("Tavern", "Taproom", "Bar")),
    "Grocery Store": Category(18, 30, (8, 21), 1.0, ("Grocers", "Foods", "Pantry")),
    "Market": Category(6, 50, (8, 15), 1.0, ("Market",)),
    "Bookstore": Category(12, 35, (10, 20), 0.8, ("Books", "Bookshop")),
    "Clothing Store": Category(18, 35, (10, 19), 0.6, ("Outfitters", "Vintage")),
    "Gym": Category(14, 60, (6, 21), 0.5, ("Gym", "Fitness")),
    "Cinema": Category(6, 110, (14, 21), 1.0, ("Cinema", "Picturehouse")),
    "Music Venue": Category(8, 100, (19, 22), 1.2, ("Hall", "Ballroom", "Stage")),
    "Museum": Category(8, 80, (10, 16), 1.0, ("Museum", "Gallery")),
    "Library": Category(6, 50, (9, 19), 0.8, ("Library",)),
    PARK: Category(20, 50, (6, 19), 1.2, ("Park", "Gardens", "Green")),
    OFFICE: Category(12, 480, (0, 0), 0.0, ("Labs", "Partners", "Works")),
}

LUNCH = ("Café", "Bakery", "Sandwich Place", "Restaurant", "Pizza Place", "Noodle House")

# Where people tend to go straight afterwards.
FOLLOWED_BY = {
    "Cinema": "Bar",
    "Music Venue": "Bar",
    "Restaurant": "Ice Cream Shop",
    "Bookstore": "Café",
    "Museum": "Café",
    "Market": "Bakery",
    "Gym": "Grocery Store",
}

# What the members of each taste group favour.
TASTE_GROUPS = (
    ("Café", "Bookstore", "Museum", "Library", "Cinema"),
    ("Bar", "Music Venue", "Pizza Place", "Cinema", "Clothing Store"),
    ("Gym", PARK, "Sandwich Place", "Grocery Store"),
    ("Restaurant", "Noodle House", "Bakery", "Market"),
    (PARK, "Ice Cream Shop", "Pizza Place", "Library", "Grocery Store"),
)
