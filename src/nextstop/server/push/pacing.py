"""What earlier pushes rule out: a repeat, a nagging reminder, or more of what goes unopened."""

from collections.abc import Sequence
from dataclasses import dataclass

from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.places.folding import fold
from nextstop.core.records.accounts import Occasion
from nextstop.core.records.guide import Recommendation
from nextstop.engine.accounts.push_log import StoredPush

SAME_ARRIVAL_S = 3 * HOUR_S  # a routine's usual time moves as visits come in
SLACK_S = 4 * HOUR_S  # so "two days later" holds for an arrival that is a little earlier that day
PLACE_RESTS_DAYS = 14
SAVED_RESTS_DAYS, SAVED_RESTS_GROW = 7, 4  # so many times as long after each further push of it
SAME_CUISINE_DAYS = 7
REMINDERS_APART_DAYS = 3
FEWER_DAYS = 60
FREE_UNOPENED, LONGEST_PAUSE_DAYS = 3, 14
NEVER_THINNED = "town", "leave"  # one is rare, and the other has done its job unopened


@dataclass(frozen=True)
class Pacing:
    sent: Sequence[StoredPush]  # oldest first
    now_s: int

    def is_announced(self, occasion: Occasion, subject: str, arrival_s: int) -> bool:
        """An arrival gets one suggestion, and apart from that one time to leave."""
        return any(
            (x.subject, x.occasion == "leave") == (subject, occasion == "leave")
            and abs(x.arrival_s - arrival_s) <= SAME_ARRIVAL_S
            for x in self.sent
        )

    def routine_rests(self, kind: str, arrival_s: int, days: int) -> bool:
        """Whether this routine has had a push within so many days.

        Lunch is not dinner, but lunch at the favourite place is the same routine as lunch out.
        """
        return any(
            (x.occasion, x.subject) == ("outing", kind)
            and (arrival_s - x.arrival_s + SAME_ARRIVAL_S) % DAY_S <= 2 * SAME_ARRIVAL_S
            and self._is_within(x, days)
            for x in self.sent
        )

    def reminders_rest(self) -> bool:
        return any(
            x.occasion == "saved" and self._is_within(x, REMINDERS_APART_DAYS) for x in self.sent
        )

    def had_town_since(self, time_s: int) -> bool:
        return any(x.occasion == "town" and x.claimed_s >= time_s for x in self.sent)

    def pushes_of(self, place: Recommendation) -> list[StoredPush]:
        """Another branch of a chain, or the place under a new id, is the same to the reader."""
        name = fold(place.name or "")
        return [
            x
            for x in self.sent
            if x.place_id == place.place_id or (x.place_name and fold(x.place_name) == name)
        ]

    def place_rests(self, place: Recommendation, is_saved: bool) -> bool:
        if not (earlier := self.pushes_of(place)):
            return False
        if is_saved:
            days = SAVED_RESTS_DAYS * SAVED_RESTS_GROW ** (len(earlier) - 1)
            return self._is_within(earlier[-1], days)
        return self.now_s - earlier[-1].claimed_s <= PLACE_RESTS_DAYS * DAY_S

    def recent_places(self) -> list[str]:
        since_s = self.now_s - PLACE_RESTS_DAYS * DAY_S
        return [x.place_id for x in self.sent if x.place_id and x.claimed_s >= since_s]

    def recent_outings(self) -> list[str]:
        outings = (x for x in self.sent if x.occasion == "outing")
        return [x.place_id for x in outings if x.place_id and self._is_within(x, SAME_CUISINE_DAYS)]

    def fewer_like(self) -> list[str]:
        answered = (x for x in self.sent if x.answer == "fewer_like_this")
        return [x.place_id for x in answered if x.place_id and self._is_within(x, FEWER_DAYS)]

    def is_thinned(self, occasion: Occasion) -> bool:
        """The pause doubles with each further push that goes unopened, and any open ends it."""
        opened_s = max((x.opened_s or 0 for x in self.sent), default=0)
        unopened = [x for x in self.sent if x.shows_opens and x.claimed_s > opened_s]
        if occasion in NEVER_THINNED or len(unopened) <= FREE_UNOPENED:
            return False
        days = min(2 ** (len(unopened) - FREE_UNOPENED), LONGEST_PAUSE_DAYS)
        return self._is_within(unopened[-1], days)

    def _is_within(self, push: StoredPush, days: int) -> bool:
        return bool(self.now_s - push.claimed_s < days * DAY_S - SLACK_S)
