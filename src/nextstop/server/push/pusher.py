"""A round of pushing: look at the users who are due, claim their pushes, and deliver them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Literal
from urllib.parse import urlsplit

from nextstop.core.local_time import HOUR_S, zone_named
from nextstop.engine.accounts import push_keys
from nextstop.engine.accounts.notifications import Recipient, Subscription, id_of, quiet_ends
from nextstop.engine.accounts.push_log import PushLog, StoredPush, is_at_cap, new_code
from nextstop.server.http.errors import log_fault
from nextstop.server.push import messages, vapid
from nextstop.server.push.occasions import Occasions
from nextstop.server.push.pacing import Pacing
from nextstop.server.push.schedule import Schedule
from nextstop.server.push.sender import Outcome, Result, Sender
from nextstop.server.push.wording import Push
from nextstop.server.service import Service

log = logging.getLogger("nextstop")
Target = Subscription | Literal["ntfy", "webhook"]
Channel = Literal["web_push", "ntfy", "webhook"]

CHECKING_S = 5  # in one round, so that what has been claimed goes out soon
LONGEST_SLEEP_S = 12 * HOUR_S  # with the longest lead, the one day that a look covers
RETRY_S = 60  # doubled for each further attempt


@dataclass(frozen=True, repr=False)
class Delivery:
    user_key: int
    push: Push
    row: StoredPush
    target: Target
    due_s: float = 0
    attempts: int = 0


@dataclass(frozen=True)
class PushResult:
    """What became of a message. `status` is the service's HTTP status, if it answered."""

    channel: Channel
    subscription_id: str | None
    outcome: Outcome
    problem: str | None
    status: int | None


def _channel(target: Target) -> Channel:
    return target if isinstance(target, str) else "web_push"


class Pusher:
    def __init__(
        self,
        service: Service,
        sender: Sender | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._engine, self._notifications = service.engine, service.context.notifications
        self._settings, self._metrics = service.settings, service.metrics
        self._sender, self.clock = sender or Sender(), clock
        self._service, self._log = service, PushLog(service.context.database)
        self._schedule = Schedule()
        self._waiting: list[Delivery] = []

    def round(self) -> None:
        recipients = [r for r in self._notifications.opted_in() if r.subscriptions or self._shared]
        deadline = time.monotonic() + CHECKING_S
        for recipient in self._schedule.due(recipients, self.clock()):
            now_s = self.clock()
            next_s = now_s + RETRY_S
            with self._contained():
                next_s = self._check(recipient, now_s)
            self._schedule.checked(recipient, now_s, next_s)
            if time.monotonic() > deadline:
                break
        if self._waiting:
            self._deliver(self.clock())

    def _check(self, recipient: Recipient, now_s: float) -> float:
        """Claim the pushes that are due, and say when to look again."""
        coming = list(Occasions(self._service, recipient, int(now_s)).coming())
        later_s = [now_s + LONGEST_SLEEP_S, *(due_s for due_s, _ in coming if due_s > now_s)]
        if not (due := [choose for due_s, choose in coming if due_s <= now_s]):
            return min(later_s)
        local = self._local(recipient, now_s)
        if (end := quiet_ends(recipient.preferences, local)) is not None:
            return min(*later_s, end.timestamp())
        for choose in due:
            pacing = Pacing(self._log.sent_to(recipient, now_s), int(now_s))
            if not is_at_cap(recipient, pacing.sent, local) and (push := choose(pacing)):
                self._claim(recipient, push, pacing, local)
        return min(later_s)

    def _claim(self, recipient: Recipient, push: Push, pacing: Pacing, now: datetime) -> None:
        targets = self._targets(recipient)
        if pacing.is_thinned(push.occasion):
            targets = [x for x in targets if not self._shows_opens(x)]
        if not targets:
            return
        row = StoredPush(push.occasion, push.subject, int(push.time.timestamp()), pacing.now_s)
        if push.place:
            row = row._replace(place_id=push.place.place_id, place_name=push.place.name)
        if push.occasion != "leave":
            push = replace(push, code=new_code())
            shown = {"title": push.title, "body": push.body, "url": push.page}
            row = row._replace(content=shown | {"answers": push.answers})
        if claimed := self._log.claim(recipient, row, push.code, pacing.sent, now):
            self._waiting += [Delivery(recipient.key, push, claimed, to) for to in targets]

    def _shows_opens(self, target: Target) -> bool:
        """ntfy needs this server's address to link to. What a webhook does is not known."""
        return isinstance(target, Subscription) or (target == "ntfy" and bool(self._settings.url))

    def _deliver(self, now_s: float) -> None:
        # Read afresh: since the claim, a user may have opted out or been erased.
        recipients = {recipient.key: recipient for recipient in self._notifications.opted_in()}
        due = [one for one in self._waiting if one.due_s <= now_s]
        self._waiting = [one for one in self._waiting if one.due_s > now_s]
        ready = []
        for one in due:
            with self._contained():
                recipient = recipients.get(one.user_key)
                if recipient and self._is_wanted(recipient, one):
                    message = self._message(recipient, one.target, one.push, now_s)
                    ready.append((one, message))
        results = self._sender.post([message for _, message in ready])
        for (one, message), result in zip(ready, results, strict=True):
            self._note(recipients[one.user_key], one.target, message, result)
            if result.outcome == "sent" and one.push.code and self._shows_opens(one.target):
                with self._contained():
                    self._log.note_delivery(one.row)
            if result.outcome == "deferred":
                due_s = now_s + RETRY_S * 2**one.attempts
                self._waiting.append(replace(one, due_s=due_s, attempts=one.attempts + 1))

    def send_test(self, user: str) -> list[PushResult]:
        """One message on each of the user's channels, at once and with no retry."""
        if (recipient := self._notifications.recipient(user)) is None:
            return []
        targets, found = self._targets(recipient), []
        sent = [self._message(recipient, target, None, self.clock()) for target in targets]
        for target, message, result in zip(targets, sent, self._sender.post(sent), strict=True):
            self._note(recipient, target, message, result)
            subscription_id = None if isinstance(target, str) else id_of(target.endpoint)
            found.append(PushResult(_channel(target), subscription_id, *result))
        return found

    def _note(
        self, recipient: Recipient, target: Target, message: messages.Message, result: Result
    ) -> None:
        channel, (outcome, problem, _) = _channel(target), result
        self._metrics.push(channel, outcome)
        if problem:
            host = urlsplit(message.url).hostname
            log.warning("A push to %s (%s): %s. %s", host, channel, outcome, problem)
        if isinstance(target, Subscription):
            with self._contained():
                if outcome == "gone":
                    self._notifications.note_gone(recipient.user, target.endpoint, problem or "")
                else:
                    self._notifications.note_problem(recipient, target.endpoint, problem)

    @cached_property
    def _signer(self) -> vapid.Signer:
        return vapid.Signer(
            push_keys.vapid_key(self._notifications), vapid.contact_of(self._settings)
        )

    def _is_wanted(self, recipient: Recipient, one: Delivery) -> bool:
        now_s = self.clock()
        if now_s >= one.push.expires_s or one.target not in self._targets(recipient):
            return False
        if not one.attempts:
            return True
        if one.push.occasion == "leave" and not recipient.preferences.time_to_leave:
            return False
        if quiet_ends(recipient.preferences, self._local(recipient, now_s)):
            return False
        return Occasions(self._service, recipient, int(now_s)).still_holds(one.push)

    def _message(
        self, recipient: Recipient, target: Target, push: Push | None, now_s: float
    ) -> messages.Message:
        if isinstance(target, Subscription):
            return messages.web_push(self._signer, target, push, now_s)
        if target == "ntfy":
            topic = push_keys.ntfy_topic(self._notifications, recipient)
            return messages.ntfy(self._settings, topic, push)
        return messages.webhook(self._settings, recipient.user, push, now_s)

    @property
    def _shared(self) -> list[Target]:
        """The operator's channels, which every user has."""
        push = self._settings.push
        urls: dict[Target, str | None] = {"ntfy": push.ntfy_url, "webhook": push.webhook_url}
        return [channel for channel, url in urls.items() if url]

    def _targets(self, recipient: Recipient) -> list[Target]:
        return [*self._notifications.subscriptions(recipient), *self._shared]

    def _local(self, recipient: Recipient, now_s: float) -> datetime:
        zone = self._engine.overview(recipient.user).zone
        return datetime.fromtimestamp(now_s, zone_named(zone or "UTC"))

    @contextmanager
    def _contained(self) -> Iterator[None]:
        """One user's trouble must not stop the others' pushes."""
        try:
            yield
        except Exception as error:
            self._metrics.faults.labels("push").inc()
            log_fault("A push", error)
