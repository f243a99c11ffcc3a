"""Whose forecast needs a look. Most users, in most rounds, need none."""

from collections.abc import Sequence
from typing import NamedTuple

from nextstop.core.local_time import HOUR_S
from nextstop.engine.notifications import Recipient


class Look(NamedTuple):
    recipient: Recipient  # as they were then
    at_s: float
    next_s: float


class Agenda:
    """Only a saving of work: it is lost on a restart, and the claims alone prevent repeats."""

    def __init__(self) -> None:
        self._looks: dict[int, Look] = {}

    def due(self, recipients: Sequence[Recipient], now_s: float) -> list[Recipient]:
        """Those whose time has come, and after them those who only have new data."""
        self._looks = {r.key: self._looks[r.key] for r in recipients if r.key in self._looks}
        # Trackers change the data all day. This makes about one look a second between all users.
        stale_s = now_s - min(len(recipients) - 1, HOUR_S)
        timely, changed = [], []
        for recipient in recipients:
            look = self._looks.get(recipient.key)
            if look is None or _choices(look.recipient) != _choices(recipient):
                timely.append((now_s, recipient))
            elif look.next_s <= now_s:
                timely.append((look.next_s, recipient))
            elif look.recipient.revision != recipient.revision and look.at_s <= stale_s:
                changed.append((look.at_s, recipient))
        return [recipient for _, recipient in sorted(timely) + sorted(changed)]

    def looked(self, recipient: Recipient, now_s: float, next_s: float) -> None:
        self._looks[recipient.key] = Look(recipient, now_s, next_s)


def _choices(recipient: Recipient) -> object:
    return recipient.preferences, recipient.subscriptions
