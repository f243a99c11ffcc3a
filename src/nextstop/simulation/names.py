"""Invented names for places and people."""

from random import Random

_PLACE_WORDS = """
    Acorn Alder Amber Anchor Aspen Badger Beacon Birch Bluebell Bramble Bridge Canal Cedar Clover
    Cobble Copper Corner Cricket Elm Ember Falcon Fern Foundry Foxglove Garnet Harvest Hazel Heron
    Hilltop Ivy Juniper Kestrel Lantern Larkspur Linden Magpie Maple Marigold Meadow Millstone
    Northstar Oak Orchard Otter Pepper Prairie Quarry Robin Rowan Saffron Sparrow Station Sycamore
    Thistle Union Walnut Willow Wren
"""
_FIRST_NAMES = """
    ada ben cleo dev elena farid grace hugo ines jonas kira leo maya noor omar priya quinn rosa sam
    tara uma victor wen ximena yusuf zoe amir bea carlos dana emil fiona gus hana ivan jade kofi
    lena marco nina otto paula ravi sofia theo ursula vera will yara zane anya bruno chloe diego
    esme felix gita henry iris jun
"""
PLACE_WORDS = _PLACE_WORDS.split()
FIRST_NAMES = _FIRST_NAMES.split()


def place_names(nouns: tuple[str, ...], count: int, rng: Random) -> list[str]:
    """Distinct names for one category. Categories share no nouns, so they share no names."""
    return [f"{word} {rng.choice(nouns)}" for word in rng.sample(PLACE_WORDS, count)]


def person_id(number: int) -> str:
    """ada, ben, ... and then ada2, ben2, ... once the names run out."""
    lap, index = divmod(number, len(FIRST_NAMES))
    return FIRST_NAMES[index] + (str(lap + 1) if lap else "")
