"""Records of suggestions and of feedback."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from nextstop.core.places.tags import Tags
from nextstop.core.records.places import LabelledDetails, OpenState, Place
from nextstop.core.records.trips import Mode


@dataclass(frozen=True)
class Recommendation(OpenState, LabelledDetails):
    """One suggested place.

    A place of the user's own with no name shows its area's, and so does one that they have named.

    Attributes:
        place_id: The place's id.
        lat: Latitude, in degrees.
        lon: Longitude, in degrees.
        score: Higher is better. It orders one list, and means nothing across lists.
        distance_m: Metres from `near`, or else from the user's last visit, and None with neither.
            In a forecast, it is from the area.
        is_new: Whether the user has never been there.
        reasons: Short sentences that state counts from the data. One about other people rests on
            at least three of them, unless they are the user's friends.
        probability: The chance that the very next visit is here, whatever the filters. Over all
            places it sums to less than 1, the rest being "none of these". None unless the model
            gives probabilities, as `fusion` does.
        tags: The place's tags, as in `Place`.
        detour_m: With `along`, the metres from the way to the place and back, as the crow flies.
        boosted: Whether a boost raised it, so that an app can label it.
    """

    place_id: str
    lat: float
    lon: float
    score: float
    distance_m: float | None
    is_new: bool
    reasons: list[str]
    probability: float | None
    tags: Tags = field(default_factory=dict)
    detour_m: float | None = None
    boosted: bool = False


@dataclass(frozen=True)
class PlannedStop:
    """One stop of an outing.

    Attributes:
        place: Where to go. Its `distance_m` is from the stop before, or from where the user is.
        time: The arrival, in local time with its offset.
        stay_minutes: The time allowed there, which goes by the sort of place.
        travel_minutes: A rough time for the way from the stop before, and 0 for the first.
        free_minutes: Spare time before it, besides the way, as when waiting for dinner.
        words: What was asked for at this stop. In a whole day's plan, nextstop chose them.
        travel_mode: The mode that `travel_minutes` is for. Both follow the user's own trips where
            those tell. None for the first stop.
    """

    place: Recommendation
    time: datetime
    stay_minutes: int
    travel_minutes: int
    free_minutes: int = 0
    words: str = ""
    travel_mode: Mode | None = None


Only = Literal["new", "known"]
Fallback = Literal["new_user", "model_failed"]  # why `counting` stood in
FeedbackKind = Literal[
    "like", "dislike", "save", "dismiss", "rating", "shown", "view", "click", "booking"
]
# The best that is like a dislike, and the worst that is like a like.
POOR_RATING, GOOD_RATING = 2, 4
# `hide` keeps a place from friends. That is a matter of privacy, and so is not listed as feedback.
StoredKind = Literal[FeedbackKind, "hide"]


@dataclass(frozen=True)
class Feedback:
    """What a user has said of a place.

    Attributes:
        place: The place, as it is now. It may have closed since. While the store has no such
            place, it is a private copy of what it last was.
        kind: One of the kinds that `add_feedback` takes.
        time: When they said so, or when the latest such event was, in UTC.
        value: A rating, from 1 to 5, or how many such events are stored. Else None.
    """

    place: Place
    kind: FeedbackKind
    time: datetime
    value: float | None = None


@dataclass(frozen=True)
class Wish:
    """One thing that a request in plain words was taken to ask for.

    Attributes:
        words: The words that asked for it, as they were typed.
        meaning: What they were taken to mean, in English, such as "wheelchair access".
        any_of: Tags as in `where`, of which one key is enough. It may have `kinds` and `name` too.
        name: Words that the place's name, category or brand must have.
        near: The name of the user's area to look around.
        radius_km: How far to look.
        open_only: Whether the place must be known to be open.
        day: The day of the visit: `today`, `tomorrow`, or a weekday from `mo` to `su`.
        clock: The local time of the visit, such as `19:00`.
        optional: Whether it is a loose word of a sentence, which is not used if it leaves nothing.
        note: Why it was not used or found nothing, such as "No place has the tag price."
    """

    words: str
    meaning: str
    any_of: dict[str, Any] = field(default_factory=dict)
    name: str | None = None
    near: str | None = None
    radius_km: float | None = None
    open_only: bool = False
    day: str | None = None
    clock: str | None = None
    optional: bool = False
    note: str | None = None


class Answer(list[Recommendation]):
    """A list of suggested places, which also says how it came about.

    Attributes:
        model: The name of the model that ranked them.
        request_id: For events to cite. It tells what made the list, and holds for its user alone.
        understood: What `text` was taken to ask for.
        emptied_by: If the list is empty because of one of those wishes, that one. Else None.
    """

    model = "counting"
    request_id: str | None = None
    fallback: Fallback | None = None
    understood: Sequence[Wish] = ()
    emptied_by: Wish | None = None


RowName = Literal["discover", "recommend", "trending", "similar"]


@dataclass(frozen=True)
class Row:
    """One of several lists that were asked for together.

    Attributes:
        row: The operation that made it.
        items: The places, best first. None of them is in an earlier row.
        model: The name of the model that ranked them.
        request_id: For events to cite.
    """

    row: RowName
    items: list[Recommendation]
    model: str
    request_id: str
