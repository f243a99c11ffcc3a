"""SIGKILL a busy server again and again, on one store, and check what it had acknowledged.

Three clients post fixes, edit a timeline and erase accounts at once, while the server mines. After
each kill a new server starts, and must finish any erasure by itself. `kills` runs this.
"""

import random
import shutil
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
from sqlalchemy import select

import nextstop
from nextstop.store import schema
from tests.support.serving import Server, serving, wait_for
from tests.support.stores import database_of, rows_in, write_old

START = datetime(2020, 1, 1, tzinfo=UTC)
SHOPS = {f"shop-{n}": (48.1 + n / 50, 11.5) for n in range(4)}
LONGEST_RUN_S = 2.0
MANY_CHECK_INS = 4500  # too many to be erased in one transaction
OPTIONS = "--mine-every", 0.1, "--retrain-every", 0, "--rate-limit", 10_000


def sent(reply: httpx.Response) -> httpx.Response:
    return reply.raise_for_status()


def listed(client: httpx.Client, path: str, since: datetime = START) -> list[dict]:
    found, offset = [], 0
    while offset is not None:
        asked = {"since": since.isoformat(), "limit": 1000, "offset": offset}
        page = sent(client.get(path, params=asked)).json()
        found, offset = found + page["items"], page["next_offset"]
    return found


class Tracker:
    """A fix every five minutes, and a move to another shop every two hours."""

    def __init__(self) -> None:
        self.acknowledged = 0

    def step(self, client: httpx.Client) -> None:
        fixes = []
        for n in range(self.acknowledged, self.acknowledged + 6):
            lat, lon = SHOPS[f"shop-{n // 24 % len(SHOPS)}"]
            moment = START + timedelta(minutes=5 * n)
            fixes.append({"time": moment.isoformat(), "lat": lat, "lon": lon})
        sent(client.post("/v1/users/walker/fixes", json=fixes))
        self.acknowledged += len(fixes)

    def is_intact(self, client: httpx.Client) -> bool:
        stored = sent(client.get("/v1/users/walker")).json()["fixes"]
        return stored - self.acknowledged in (0, 6)  # a batch in flight is whole or absent


class Editor:
    """Checks in each hour, and then corrects or deletes the visit."""

    PATH = "/v1/users/editor/visits"

    def __init__(self, chance: random.Random) -> None:
        self._chance, self.acknowledged = chance, 0
        self._allowed: dict[datetime, set[str | None]] = {}  # two while a request is in flight

    def step(self, client: httpx.Client) -> None:
        moment = START + timedelta(hours=len(self._allowed))
        first, second = self._chance.sample(list(SHOPS), 2)
        self._allowed[moment] = {None}
        visit = {"place_id": first, "time": moment.isoformat()}
        self._change(moment, first, lambda: client.post(self.PATH, json=[visit]))
        path = f"{self.PATH}/{listed(client, self.PATH, moment)[0]['id']}"
        if self._chance.random() < 0.5:
            self._change(moment, second, lambda: client.patch(path, json={"place_id": second}))
        else:
            self._change(moment, None, lambda: client.delete(path))

    def _change(self, moment: datetime, to: str | None, send: Callable[[], httpx.Response]) -> None:
        self._allowed[moment].add(to)
        sent(send())
        self._allowed[moment] = {to}
        self.acknowledged += 1

    def is_intact(self, client: httpx.Client) -> bool:
        found = {
            datetime.fromisoformat(x["time"]): x["place_id"] for x in listed(client, self.PATH)
        }
        return found.keys() <= self._allowed.keys() and all(
            found.get(moment) in allowed for moment, allowed in self._allowed.items()
        )


class Eraser:
    """Gives accounts that are in the automatic backup more data, and erases them."""

    def __init__(self, home: Path, url: str | None, chance: random.Random) -> None:
        self._home, self._url, self._chance = home, url, chance
        self.acknowledged = self.gone = 0
        self._unchecked: list[str] = []
        self._in_flight: tuple[str, int] | None = None  # with the visits that they had

    def step(self, client: httpx.Client) -> None:
        path = f"/v1/users/{(user := leaver(self.gone))}"
        count = MANY_CHECK_INS if self._chance.random() < 0.15 else 20
        moments = ((START + timedelta(hours=n)).isoformat() for n in range(count))
        visits = [{"place_id": "shop-0", "time": moment} for moment in moments]
        sent(client.post(f"{path}/visits", json=visits))
        self._in_flight = user, sent(client.get(path)).json()["visits"]
        sent(client.delete(path))
        self.acknowledged += 1
        self._note_gone(user)

    def _note_gone(self, user: str) -> None:
        self._unchecked.append(user)
        self._in_flight, self.gone = None, self.gone + 1

    def is_intact(self, client: httpx.Client) -> bool:
        """Each account is either as it was, or has left no trace."""
        try:
            wait_for(lambda: not unfinished(self._home, self._url), 30)
        except TimeoutError:
            return False
        if self._in_flight:
            user, visits = self._in_flight
            if sent(client.get(f"/v1/users/{user}")).json()["visits"] != visits:
                self._note_gone(user)
        rows = rows_in(self._home, self._url)  # which runs SQLite's own checks
        held = [repr(rows).encode(), *map(content, filter(Path.is_file, self._home.rglob("*")))]
        backup = content(self._home / "before-upgrade/schema-0005.backup")
        gone, self._unchecked, self._in_flight = self._unchecked, [], None
        is_traced = any(user.encode() in each for user in gone for each in held)
        return not is_traced and leaver(self.gone).encode() in backup


def leaver(number: int) -> str:
    return f"leaver-{number:05}"


def content(path: Path) -> bytes:
    with suppress(FileNotFoundError):
        if not zipfile.is_zipfile(path):
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return b""


def unfinished(home: Path, url: str | None) -> bool:
    with database_of(home, url) as database, database.read() as connection:
        return connection.execute(select(schema.erasures)).first() is not None


def upgraded_store(home: Path, url: str | None, leavers: int) -> str:
    """Each leaver has a private place. Returns an operator key."""
    names = [leaver(n) for n in range(leavers)]
    place = {"category": None, "lat": 48.0, "lon": 11.0, "zone": "Europe/Berlin", "revision": 0}
    user = {"revision": 0, "pruned": 0, "mine_from_ms": None}
    visit = {"time_s": 1_500_000_000, "offset_s": 0, "end_s": None, "mined": False}
    numbered = list(enumerate(names, 1))
    rows = {
        "users": [user | {"key": n, "id": x} for n, x in numbered],
        "places": [place | {"key": n, "id": x, "name": x, "private": True} for n, x in numbered],
        "visits": [visit | {"key": n, "user_key": n, "place_key": n} for n, _ in numbered],
    }
    write_old(home, url, "0005", rows)
    with nextstop.open(home, database_url=url) as engine:
        for shop, position in SHOPS.items():
            engine.add_place(shop, *position)
        engine.train("popular")
        return engine._context.access.issue("operator")[1]


def work(server: Server, key: str, step: Callable[[httpx.Client], None]) -> None:
    with server.client(key) as client, suppress(httpx.TransportError):
        while True:
            step(client)


def kill_server(folder: Path, url: str | None, kills: int, chance: random.Random) -> Counter[str]:
    home, copy, tally = folder / "served", folder / "as-killed", Counter[str]()
    key = upgraded_store(home, url, 8 * kills + 1)
    tracker, editor = Tracker(), Editor(random.Random(1))
    eraser = Eraser(home, url, random.Random(2))
    clients = tracker, editor, eraser
    for done in range(kills + 1):
        with serving(home, *OPTIONS, database_url=url) as server, ThreadPoolExecutor(3) as pool:
            if done:
                with server.client(key) as client:
                    faults = [type(x).__name__ for x in clients if not x.is_intact(client)]
                tally["Left intact"] += not faults
                print(f"Kill {done}: {', '.join(faults) or 'intact'}", flush=True)
            if done == kills:
                break
            running = [pool.submit(work, server, key, each.step) for each in clients]
            time.sleep(chance.uniform(0, LONGEST_RUN_S))
            server.process.kill()
            for each in running:
                each.result()
        # In a copy, so that it is the next server which recovers the database's log.
        shutil.rmtree(copy, ignore_errors=True)
        tally["Kills during an erasure"] += unfinished(shutil.copytree(home, copy), url)
    with nextstop.open(home, database_url=url) as engine:
        mined = [(x.time, x.end, x.place_id) for x in engine.visits("walker")]
        engine.mine(rebuild=True)
        again = [(x.time, x.end, x.place_id) for x in engine.visits("walker")]
    nextstop.restore(home / "before-upgrade/schema-0005.backup", folder / "restored")
    left = len(rows_in(folder / "restored")["users"])
    tally["Left intact"] -= mined != again or left != 8 * kills + 1 - eraser.gone
    tally["Fixes acknowledged"] = tracker.acknowledged
    tally["Visits mined"] = len(mined)
    tally["Check-ins and edits acknowledged"] = editor.acknowledged
    tally["Erasures acknowledged"] = eraser.acknowledged
    return tally
