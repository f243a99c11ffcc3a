"""Records of the operator's rules for lists, and of how people respond to lists."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

VariantModel = Literal["built-in", "counting", "popular"]  # those that need no training


@dataclass(frozen=True)
class Scenario:
    """Filters and boosts that a list can name.

    Attributes:
        name: What a list calls it. The one called `default` holds for lists that name none.
        rules: The arguments that `set_scenario` was given.
    """

    name: str
    rules: dict[str, Any]


@dataclass(frozen=True)
class Estimate:
    """A mean over users, with its 95% interval.

    Attributes:
        value: The mean, in which each user counts the same.
        low: The interval's lower end.
        high: Its upper end.
    """

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Responses:
    """What users did about the places that they were shown.

    Attributes:
        users: Those with a `shown` event that cites such a list.
        shown: The places shown, each counted once for a user.
        click_rate: The share that the user then viewed, clicked, booked, liked or saved, citing
            the list. None with fewer than three users.
        hit_rate: The share that the user visited within a week. None likewise.
    """

    users: int
    shown: int
    click_rate: Estimate | None
    hit_rate: Estimate | None


@dataclass(frozen=True)
class RowResponses(Responses):
    """The responses to one sort of list.

    Attributes:
        row: The operation that made the lists.
        scenario: The scenario that they named.
        model: The model that ranked them.
    """

    row: str
    scenario: str
    model: str


@dataclass(frozen=True)
class Experiment:
    """Two variants of a scenario, and how they compare.

    Attributes:
        name: Its name.
        scenario: The scenario whose lists it changes.
        rules_a: What variant a adds to the scenario.
        rules_b: What variant b adds.
        started: When it began, in UTC.
        stopped: When it ended, or None while it runs.
        a: The responses to variant a.
        b: The responses to variant b.
        click_gain: The click rate of b less that of a. Its interval holds however often you look.
            None while it is too early for one.
        hit_gain: The same for the hit rate.
        winner: `a` or `b` once one is clearly better by one rate, and not worse by the other.
        verdict: The same in a sentence.
    """

    name: str
    scenario: str
    rules_a: dict[str, Any]
    rules_b: dict[str, Any]
    started: datetime
    stopped: datetime | None
    a: Responses
    b: Responses
    click_gain: Estimate | None
    hit_gain: Estimate | None
    winner: Literal["a", "b"] | None
    verdict: str
