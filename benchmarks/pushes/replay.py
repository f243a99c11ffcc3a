"""Print every push that three invented people get in four weeks, after six weeks of history.

    python -m benchmarks.pushes.replay helsinki.osm.pbf monaco.osm.pbf

The server's own rounds run every five minutes of a simulated clock, and see only the data so far.
"""

import argparse
import json
import tempfile
from collections import Counter, deque
from collections.abc import Sequence
from datetime import datetime
from random import Random
from typing import Any

from fastapi.testclient import TestClient

import nextstop
from benchmarks.common import table
from benchmarks.pushes.lives import (
    HISTORY_DAYS,
    LIVES,
    MINUTE,
    MONDAY,
    REPLAY_DAYS,
    Diary,
    Life,
    fixes_of,
    when,
)
from nextstop.operations.arguments import MAX_BATCH
from nextstop.server.app import create_app
from nextstop.server.push.messages import ANSWER_ROUTE, Message
from nextstop.server.push.pusher import Pusher
from nextstop.server.push.sender import Result, Sender
from nextstop.server.settings import PushSettings, Settings

OCCASIONS = "outing", "saved", "town", "leave", "arrival"
UPLOAD_HOURS = range(7, 23)  # trackers send a batch on each, which keeps the replay short


class Inbox(Sender):
    """Keeps what would have gone to ntfy."""

    def __init__(self) -> None:
        self.unread: deque[dict[str, Any]] = deque()

    def post(self, messages: Sequence[Message]) -> list[Result]:
        self.unread += (json.loads(x.body) for x in messages)
        return [Result("sent")] * len(messages)


def replay(engine: nextstop.Engine, life: Life, every_arrival: bool) -> Counter[str]:
    now, inbox, rng, user = when(HISTORY_DAYS), Inbox(), Random(life.user), life.user
    settings = Settings("https://stops.test", push=PushSettings(ntfy_url="https://ntfy.test"))
    app = create_app(engine, settings, lambda x: Pusher(x, inbox, lambda: now.timestamp()))
    phone, count = TestClient(app), 0
    fixes = deque(fixes_of(life.stops, rng) if life.has_tracker else ())
    check_ins = deque(() if life.has_tracker else sorted(life.stops, key=lambda x: x.start))
    for place_id in life.saved:
        engine.add_feedback(user, place_id, "save", time=now)
    engine.change_notifications(user, enabled=True, every_arrival=every_arrival, **life.settings)
    while now < when(HISTORY_DAYS + REPLAY_DAYS):
        local = now.astimezone(MONDAY.tzinfo)
        if now == when(HISTORY_DAYS) or (local.minute == 0 and local.hour in UPLOAD_HOURS):
            _upload(engine, user, fixes, now)
        while check_ins and check_ins[0].start <= now:
            stop = check_ins.popleft()
            engine.add_visit(user, str(stop.place_id), stop.start)
        app.state.pusher.round()
        while inbox.unread:
            push, count = inbox.unread.popleft(), count + 1
            answer, code = life.answers.get(count), push["click"].partition("/answer#")[2]
            is_opened = bool(code and (answer or rng.random() < life.opens))
            if is_opened:
                phone.post(ANSWER_ROUTE, json={"code": code, "answer": answer}).raise_for_status()
            reply = f" [{answer or 'opened'}]" if is_opened else ""
            print(
                f"{user} {count}, {local:%a %d %H:%M}. {push['title']} | {push['message']}{reply}"
            )
        now += 5 * MINUTE
    engine.change_notifications(user, enabled=False)
    features = json.loads(b"".join(engine.export(user)))["features"]
    return Counter(x["properties"].get("occasion") for x in features)


def _upload(engine: nextstop.Engine, user: str, fixes: deque[Any], now: datetime) -> None:
    while fixes and fixes[0]["time"] <= now:
        batch: list[Any] = []
        while fixes and fixes[0]["time"] <= now and len(batch) < MAX_BATCH:
            batch.append(fixes.popleft())
        engine.add_fixes(user, batch)
    engine.mine()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extracts", nargs=2, help="OpenStreetMap's, of Helsinki and Monaco")
    parser.add_argument("--only", choices=[x.__name__ for x in LIVES])
    parser.add_argument("--seed", type=int, default=0, help="for other days and other places")
    parser.add_argument("--every-arrival", action="store_true")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as home, nextstop.open(home) as engine:
        for path in options.extracts:
            engine.import_file(path)
        for make in LIVES:
            if options.only in (None, make.__name__):
                life = make(Diary(engine, f"{make.__name__} {options.seed}"))
                counts = replay(engine, life, options.every_arrival)
                rows.append([life.user, *(counts[x] for x in OCCASIONS)])
    table(["Person", *OCCASIONS], rows)


if __name__ == "__main__":
    main()
