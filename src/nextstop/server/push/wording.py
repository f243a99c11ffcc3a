"""A push, and its words."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, get_args

from nextstop.core.geo import Position, apart_m
from nextstop.core.places.kinds import label_of
from nextstop.core.places.tags import Tags
from nextstop.core.records.accounts import Occasion, PushAnswer
from nextstop.core.records.guide import Recommendation
from nextstop.core.records.habits import Arrival
from nextstop.core.text import one_line
from nextstop.mining.areas import area_title, needs_no_preposition
from nextstop.models.discovery.reasons import GOOD_RATING, MAX_REASONS, renown
from nextstop.models.serving.reasons import format_distance

MAX_NAME_LENGTH, MAX_REASON_LENGTH = 80, 160  # keep a message within the 4 KB that services take
LABELS: dict[PushAnswer, str] = {
    "save": "Save",
    "not_interested": "Not interested",
    "fewer_like_this": "Fewer like this",
}
# The reasons of `discover` that hold for almost any place nearby.
_COMMONPLACE = re.compile(
    r"[0-9.,]+ k?m (away|from .*)|Open (then|now)\b.*|You have no visits.*|Somewhere for .*"
)


class Origin(NamedTuple):
    """What a place's distance is measured from."""

    name: str
    at: Position


@dataclass(frozen=True, repr=False)
class Push:
    occasion: Occasion
    subject: str  # an area's id, or the kind of place of an outing
    time: datetime  # of the arrival
    expires_s: float
    title: str
    body: str
    page: str = "/#/routines"
    arrival: Arrival | None = None
    place: Recommendation | None = None
    is_saved: bool = False
    code: str | None = None  # of its link

    @property
    def tag(self) -> str:
        identity = f"{self.occasion} {self.subject} {self.time.isoformat()}"
        return hashlib.sha256(identity.encode()).hexdigest()[:24]

    @property
    def answers(self) -> list[PushAnswer]:
        offered = get_args(PushAnswer) if self.place else ()
        return [x for x in offered if x != "save" or not self.is_saved]


def good_reasons(place: Recommendation) -> list[str]:
    """Those that say more than that it is near and open."""
    given = [x for x in place.reasons if not _COMMONPLACE.fullmatch(x)]
    # `discover` tells what sets a place apart, which leaves out what its rivals can also claim.
    is_good = isinstance(rating := place.tags.get("rating"), int | float) and rating >= GOOD_RATING
    own = (renown(x, place.tags, place.label) for x in ["rating"] * is_good + ["fame"])
    return list(dict.fromkeys([*given, *filter(None, own)]))[:MAX_REASONS]


def cuisines(tags: Tags) -> list[str]:
    found = tags.get("cuisine")
    return [str(x) for x in found] if isinstance(found, list) else []


def for_outing(arrival: Arrival, place: Recommendation, origin: Origin) -> tuple[str, str]:
    name = _line(arrival.area_name)
    if not arrival.place_kind:
        name = "For a change" if needs_no_preposition(name) else f"A change from {name}"
    return f"{name}? Try {_name(place)}", _about(place, arrival.time, origin)


def for_saved(arrival: Arrival, place: Recommendation, origin: Origin) -> tuple[str, str]:
    title = f"Near your {arrival.time:%H:%M} stop: {_name(place)}"
    return title, _about(place, arrival.time, origin)


def for_town(place: Recommendation, now: datetime, at: Position) -> tuple[str, str]:
    return f"While you are in town: {_name(place)}", _about(place, now, Origin("you", at))


def for_arrival(arrival: Arrival, place: Recommendation | None, origin: Origin) -> tuple[str, str]:
    title = f"{area_title(_line(arrival.area_name))} around {arrival.time:%H:%M}"
    if place is None:
        return title, "You are usually there then."
    return title, f"Nearby: {_name(place)}. {_about(place, arrival.time, origin)}"


def for_leaving(arrival: Arrival, leave_at: datetime) -> tuple[str, str]:
    title = f"Time to leave: {area_title(_line(arrival.area_name))}"
    start = _line(arrival.leave_from or "")
    leave = "Leave" if not start or needs_no_preposition(start) else f"Leave {start}"
    return title, f"{leave} by {leave_at:%H:%M} to be there around {arrival.time:%H:%M}, as usual."


def _about(place: Recommendation, at: datetime, origin: Origin) -> str:
    """Why it was chosen, what and where it is, and how long it is open."""
    reasons = good_reasons(place) or ["You have not been there yet"]
    sentences = [_line(x, MAX_REASON_LENGTH) for x in reasons]
    away = format_distance(max(apart_m(origin.at, (place.lat, place.lon)), 10))
    where, label = f"{away} from {_line(origin.name)}", _line(place.label or "")
    told = " ".join([*sentences, _name(place)]).casefold()
    sorts = [_line(label_of(x) or "") for x in cuisines(place.tags)[:1] if place.kind == "food"]
    sort = " ".join(x for x in [*sorts, label] if x.casefold() not in told).capitalize()
    sentences.append(f"{sort}, {where}" if sort else where)
    if place.open_until and not place.holiday and place.open_until - at < timedelta(hours=20):
        sentences[-1] += f", open until {place.open_until:%H:%M}"
    return " ".join(f"{x}." for x in sentences)


def _name(place: Recommendation) -> str:
    return _line(place.name or place.label or place.place_id)


def _line(text: str, length: int = MAX_NAME_LENGTH) -> str:
    line = one_line(text)
    return line if len(line) <= length else f"{line[: length - 1]}…"
