"""What the engine takes and gives."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, Literal, get_args

from nextstop.core.fields import DERIVED, names_of, values_of
from nextstop.core.kinds import Kind, kind_of, label_of

UserEditKind = Literal[
    "deleted_visit",
    "deleted_check_in",
    "corrected_visit",
    "deleted_history",
    "named_area",
    "hidden_area",
]
# What deleting a span leaves behind, so that the time outside it stays as it was. None is listed.
RemnantKind = Literal["kept_stop", "kept_gap", "kept_place", "kept_role"]
REMNANTS = get_args(RemnantKind)
EditKind = Literal[UserEditKind, RemnantKind]
Scope = Literal["visit", "spot"]
EvidenceKind = Literal["fixes", "check_in", "export"]
DayOutcome = Literal["hit", "miss", "unobserved"]


@dataclass(frozen=True, kw_only=True)
class PlaceDetails:
    """What describes a place wherever it is shown.

    A field added here becomes a column of the store, is read from the table column, GeoJSON
    property or OpenStreetMap tag of that name, and appears in the API and in exports.

    Attributes:
        name: What the place is called.
        category: What it is, in the words of the data that brought it.
        opening_hours: Its stated hours, in OpenStreetMap's syntax, such as `Mo-Fr 09:00-17:00`.
        address: Its street address, on one line.
        website: The address of its web page. It starts with `http://` or `https://`.
    """

    name: str | None = None
    category: str | None = None
    opening_hours: str | None = None
    address: str | None = None
    website: str | None = None


PLACE_DETAILS = names_of(PlaceDetails)
# These do not tell one place from another, and are read from lists of places, never from visits.
FURTHER_DETAILS = tuple(x for x in PLACE_DETAILS if x not in ("name", "category"))
LOCAL_NAME = "local"  # among a place's names, the key of the one that is used on the spot


@dataclass(frozen=True, kw_only=True)
class LabelledDetails(PlaceDetails):
    """A place's details, with what is derived from them and never stored.

    Attributes:
        kind: One of the sixteen [kinds](kinds.md), such as `food`. None if it has no category.
        label: The category as people read it, such as "Fast food". None if it has no category.
    """

    # Not `init=False`, which pydantic would leave out of the API's replies.
    kind: Kind | None = field(default=None, compare=False, metadata=DERIVED)
    label: str | None = field(default=None, compare=False, metadata=DERIVED)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", kind_of(self.category))
        object.__setattr__(self, "label", label_of(self.category))


@dataclass(frozen=True)
class Place(LabelledDetails):
    """Something to recommend.

    Attributes:
        id: The id that the data gave it, or else one made from its name and position.
        lat: Latitude, in degrees.
        lon: Longitude, in degrees.
        zone: The IANA time zone there, such as `Europe/Paris`.
        private: Whether it is shown only to those who have been there.
        closed: Whether it has closed for good. It keeps its visits, and is never suggested.
        withdrawn: Whether the operator has taken it out of everyone's suggestions and searches.
        names: Its names by language, such as `en`, with `local` for the one used on the spot.
            Empty if the catalogue gives it only one.
    """

    id: str
    lat: float
    lon: float
    zone: str
    private: bool
    closed: bool = False
    withdrawn: bool = False
    names: dict[str, str] = field(default_factory=dict, hash=False)

    def merged_with(self, other: "Place") -> "Place":
        """This place, with its gaps filled from the other. Once private, always private."""
        details = {x: getattr(self, x) or getattr(other, x) for x in PLACE_DETAILS}
        return replace(self, private=self.private or other.private, **details)

    def shown(self) -> dict[str, Any]:
        """The fields that a visit or a recommendation takes from its place."""
        position = {"place_id": self.id, "lat": self.lat, "lon": self.lon}
        return position | values_of(self, PlaceDetails)


@dataclass(frozen=True)
class PlaceChange:
    """What came of correcting or withdrawing a place.

    Attributes:
        place: The place as it is now.
        changed: The fields that have new values.
        not_applied: Each field that was asked for and has no effect, with the reason.
    """

    place: Place
    changed: list[str]
    not_applied: dict[str, str]


@dataclass(frozen=True)
class PlaceCorrection:
    """A place that the operator has corrected or withdrawn.

    Attributes:
        place: The place as it is now.
        fields: The fields that no import changes.
    """

    place: Place
    fields: list[str]


@dataclass(frozen=True)
class VisitRow:
    """What is stored of a visit besides its user and place. Readers' batches have these columns."""

    time_s: int
    offset_s: int  # of local time at the place
    end_s: int | None


@dataclass(frozen=True)
class Recommendation(LabelledDetails):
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
    """

    place_id: str
    lat: float
    lon: float
    score: float
    distance_m: float | None
    is_new: bool
    reasons: list[str]
    probability: float | None


@dataclass(frozen=True)
class PlannedStop:
    """One stop of an outing.

    Attributes:
        place: Where to go. Its `distance_m` is from the stop before, or from where the user is.
        time: The arrival, in local time with its offset.
        stay_minutes: The time allowed there, which goes by the kind of place.
        travel_minutes: A rough time for the way from the stop before, and 0 for the first.
    """

    place: Recommendation
    time: datetime
    stay_minutes: int
    travel_minutes: int


FeedbackKind = Literal["like", "dislike", "save", "dismiss"]
# `hide` keeps a place from friends. That is a matter of privacy, and so is not listed as feedback.
StoredKind = Literal[FeedbackKind, "hide"]


@dataclass(frozen=True)
class Feedback:
    """What a user has said of a place.

    Attributes:
        place: The place, as it is now. It may have closed since. While the store has no such
            place, it is a private copy of what it last was.
        kind: `like`, `dislike`, `save` or `dismiss`.
        time: When they said so, in UTC.
    """

    place: Place
    kind: FeedbackKind
    time: datetime


@dataclass(frozen=True)
class Stay:
    """A span of time in one spot, found in GPS fixes.

    Attributes:
        start: The arrival, in local time with its offset.
        end: The departure, in local time with its offset. If ongoing, the last fix so far.
        lat: Latitude of its centre, in degrees.
        lon: Longitude of its centre, in degrees.
        ongoing: Whether the fixes end here, so that the user may not have left.
        seen_s: The seconds that fixes cover. The rest is inferred across silences.
    """

    start: datetime
    end: datetime
    lat: float
    lon: float
    ongoing: bool
    seen_s: int


@dataclass(frozen=True)
class Area:
    """A spot that one user keeps returning to, made of their stays and check-ins.

    Attributes:
        id: Its id, which lasts through later imports and mining.
        name: The name that the user gave it, or else one such as "Home" or "near Corner Cafe".
        lat: Latitude of its centre, in degrees.
        lon: Longitude of its centre, in degrees.
        visits: How many times the user came.
        days: On how many different local days they came.
        first_visit: The first arrival, in local time with its offset.
        last_visit: The latest arrival, in local time with its offset.
        hidden: Whether the user has left it out of routines, forecasts and recommendations.
    """

    id: str
    name: str
    lat: float
    lon: float
    visits: int
    days: int
    first_visit: datetime
    last_visit: datetime
    hidden: bool


@dataclass(frozen=True)
class Routine:
    """A habit of coming to an area.

    Attributes:
        area_id: The area's id.
        area_name: The area's name.
        lat: The area's latitude, in degrees.
        lon: The area's longitude, in degrees.
        kind: Its schedule: `most_days`, `weekdays`, `weekends`, `weekly`, `fortnightly`,
            `monthly_date`, `monthly_weekday` or `every_n_days`.
        description: The routine as a sentence, addressed to the user.
        arrival: The usual local time of arrival, such as `18:30`.
        stay_minutes: The usual length of the stay. None if that is unknown, as with check-ins.
        probability: The chance of keeping it on a day when it is due, from 0 to 1. It fades once
            the user's data has stopped.
        since: The local day on which it was first kept.
        until: The local day on which it was last kept.
        ended: Whether the user has given it up.
        next_arrival: When it is next due and within the user's reach, in local time with its
            offset. None if it has ended or is not due within 70 days, or if the user has had no
            data for 90 days.
        calendar: Up to 21 of the latest days on which it was due, oldest first. Each ISO date maps
            to `hit`, `miss` or `unobserved`. A hit is an arrival at about the time that the
            description gives, or being there already.
    """

    area_id: str
    area_name: str
    lat: float
    lon: float
    kind: str
    description: str
    arrival: str
    stay_minutes: int | None
    probability: float
    since: date
    until: date
    ended: bool
    next_arrival: datetime | None
    calendar: dict[str, DayOutcome]


@dataclass(frozen=True)
class Arrival:
    """One item of a forecast, with places to try near it.

    Attributes:
        time: When the user is expected, in local time with its offset.
        area_id: The area's id.
        area_name: The area's name.
        lat: The area's latitude, in degrees.
        lon: The area's longitude, in degrees.
        probability: The chance that they come that day, from 0 to 1.
        stay_minutes: The usual length of the stay, cut short at the forecast's next arrival. None
            if the length is unknown, as with check-ins.
        description: The routine that is due, or else a count of recent visits, as a sentence.
        places: Destinations within 3 km of the area that are not shut then, best first.
        earliest: The start of the range in which they usually come on such a day.
        latest: The end of that range.
        reasons: Short sentences on why it is expected, and on what makes it less likely.
    """

    time: datetime
    area_id: str
    area_name: str
    lat: float
    lon: float
    probability: float
    stay_minutes: int | None
    description: str
    places: list[Recommendation]
    earliest: datetime
    latest: datetime
    reasons: list[str]


@dataclass(frozen=True)
class CalibrationBand:
    """The (area, day) pairs that a backtest gave a chance in one fifth of the scale.

    Attributes:
        low: The band holds chances above this.
        high: It holds chances up to this.
        forecasts: How many pairs it holds.
        probability: Their mean chance.
        came_true: How many of them had a visit.
    """

    low: float
    high: float
    forecasts: int
    probability: float
    came_true: int


@dataclass(frozen=True)
class ForecastScore:
    """How often the forecast would have been right. A share is None where nothing was counted.

    Attributes:
        users: How many users had a week to score, which takes over four weeks of data.
        weeks: How many weeks were forecast, over all users.
        visits: The (area, day) pairs that had an arrival in those weeks, new areas included.
        forecasts: The pairs that were given a chance of 0.2 or more.
        precision: The share of those forecasts that came true.
        recall: The share of the visits that were forecast.
        last_week_precision: The precision of the rule "same as last week".
        last_week_recall: That rule's recall.
        precision_at_last_week_recall: The precision of the likeliest pairs, taking just enough of
            them to reach that rule's recall.
        calibration: Chances against outcomes, for each fifth of the scale that has any.
    """

    users: int
    weeks: int
    visits: int
    forecasts: int
    precision: float | None
    recall: float | None
    last_week_precision: float | None
    last_week_recall: float | None
    precision_at_last_week_recall: float | None
    calibration: list[CalibrationBand]


@dataclass(frozen=True)
class Visit(LabelledDetails):
    """One entry of a timeline: a time that a user was at a place.

    Attributes:
        id: The visit's id, which lasts while it grows and when it is corrected.
        place_id: The place's id.
        lat: The place's latitude, in degrees.
        lon: The place's longitude, in degrees.
        time: The arrival, in local time with its offset.
        end: The departure, in local time with its offset. None if that is unknown.
        mined: Whether it was made from a stay in GPS fixes alone.
        sources: What it rests on: any of `fixes`, `check_in`, `export` and `edit`.
    """

    id: str
    place_id: str
    lat: float
    lon: float
    time: datetime
    end: datetime | None
    mined: bool
    sources: list[str]


@dataclass(frozen=True)
class Source:
    """Where some of a visit's evidence came from.

    With neither an import nor a token, it came through the library, or before sources were kept.

    Attributes:
        evidence: Its kind: `fixes`, `check_in` or `export`.
        device: For fixes, the device that recorded them, if it has a name.
        import_id: The import that brought it.
        token_id: The token that sent it, unless that has been revoked.
        name: The imported file's name, or the token's label.
    """

    evidence: EvidenceKind
    device: str | None = None
    import_id: str | None = None
    token_id: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Edit:
    """Something that a user has said about their timeline. It holds until it is undone.

    Attributes:
        id: The edit's id.
        kind: `deleted_visit`, `deleted_check_in`, `corrected_visit`, `deleted_history`,
            `named_area` or `hidden_area`.
        made: When it was made, in UTC.
        time: The start of the visit or span that it is about, in local time with its offset.
        end: The end of that visit or span, if it has one.
        lat: Latitude of the spot that it is about, in degrees.
        lon: Longitude of that spot, in degrees.
        place_id: The place that a visit was corrected to, or that a deleted one was at.
        name: The name that was given, or else that of the place or area.
        scope: For a correction, `visit` if it is about that visit alone, or `spot` if other stays
            there follow it.
    """

    id: str
    kind: UserEditKind
    made: datetime
    time: datetime | None
    end: datetime | None
    lat: float | None
    lon: float | None
    place_id: str | None
    name: str | None
    scope: Scope | None = None


@dataclass(frozen=True)
class VisitCorrection:
    """What correcting a visit did.

    Attributes:
        scope: `visit` if it is about that visit alone, or `spot` if other stays there follow it.
        visits_changed: How many visits are now at another place, counting the corrected one.
    """

    scope: Scope
    visits_changed: int


@dataclass(frozen=True)
class Import:
    """A file or frame that has been imported.

    Attributes:
        id: The import's id. For an upload, it is the id of its job.
        name: The file's name, without its folder.
        time: When it began, in UTC.
        user: Whose data it brought. None for a catalogue, or for a log of many users.
        users: How many users it brought data for.
        added: How many of its rows were new.
        duplicate: How many were stored already.
    """

    id: str
    name: str
    time: datetime
    user: str | None
    users: int
    added: int
    duplicate: int


@dataclass(frozen=True)
class UndoneImport:
    """What undoing an import removed. What another import also brought stays, and is not counted.

    Attributes:
        fixes: GPS fixes.
        visits: Check-ins, exported visits and stays whose fixes had expired.
        places: Places that went, or that went back to what other sources say of them.
        edits: Edits of timelines.
        feedback: Likes, dislikes, saves, dismissals and places hidden from friends.
        friendships: Sides of friendships. A pair of friends has two.
    """

    fixes: int = 0
    visits: int = 0
    places: int = 0
    edits: int = 0
    feedback: int = 0
    friendships: int = 0


@dataclass(frozen=True)
class TimeSpent:
    """A user's time at one area or place over a period.

    Attributes:
        id: The id of the area or place.
        name: Its name.
        lat: Its latitude, in degrees.
        lon: Its longitude, in degrees.
        hours: The time there that lies in the period. A check-in alone adds none.
        visits: How many visits there touch the period.
    """

    id: str
    name: str | None
    lat: float
    lon: float
    hours: float
    visits: int


@dataclass(frozen=True)
class Friend:
    """A user's friend, or someone on the way to being one.

    Attributes:
        user: The other user's id.
        state: `friend` once each has added the other. `waiting` while only the user has added
            them. `to_confirm` when they have accepted the user's invitation, and the user has yet
            to add them.
    """

    user: str
    state: str


@dataclass(frozen=True)
class Invitation:
    """An offer of friendship, which one person can accept.

    Attributes:
        id: The invitation's id, by which its maker can cancel it.
        user: Its maker.
        expires: The end of the time in which it can be accepted, in UTC.
        code: The secret to pass on. It is stored hashed, so this is None except when it is made.
    """

    id: str
    user: str
    expires: datetime
    code: str | None


@dataclass(frozen=True)
class SharedRoutine:
    """A habit of meeting friends at one public place.

    Attributes:
        users: Who meets: the user who asked, and then their friends by id.
        place_id: The place's id.
        name: The place's name.
        label: The place's category as people read it.
        lat: The place's latitude, in degrees.
        lon: The place's longitude, in degrees.
        kind: Its schedule, as for a `Routine`.
        description: The routine as a sentence, addressed to the user.
        arrival: The usual local time of the meeting, to five minutes, such as `19:00`.
        since: The local day of the first meeting.
        until: The local day of the latest meeting that counts yet.
        ended: Whether they have stopped meeting.
        next_arrival: When it is next due, in local time with its offset. None if it has ended.
    """

    users: list[str]
    place_id: str
    name: str | None
    label: str | None
    lat: float
    lon: float
    kind: str
    description: str
    arrival: str
    since: date
    until: date
    ended: bool
    next_arrival: datetime | None


@dataclass(frozen=True)
class Fix:
    device: str
    time: datetime
    lat: float
    lon: float
    accuracy_m: float | None
