"""Asking an Overpass server for the places in a box, within its usage policy.

The main server asks for a client that names itself, one request at a time, a pause of 30 s after an
error and, of an app, under 100 requests and 10 MB a day for all of its users together. The limits
here hold for all who share a data folder.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import Timeout

import nextstop
from nextstop.core.errors import InputError
from nextstop.core.local_time import DAY_S
from nextstop.core.new_files import new_file
from nextstop.core.progress import Progress
from nextstop.core.records.ingest import Box
from nextstop.engine.storage import data_folder
from nextstop.formats.catalogues.osm_categories import NOTED_SIGHTS, PLACE_KEYS, SIGHTS, TRIFLES

QUERY_TIMEOUT_S = 180
REPLY_TIMEOUT_S = 300  # the query may wait for a slot, and its reply must travel
PAUSE_S = 30
ATTEMPTS = 3
BUSY = 429, 502, 503, 504
TURNED_AWAY = 406  # how the main server sheds load, and answers those it has blocked
MAX_REPLY_BYTES = 200 * 10**6
MAX_DAILY_REQUESTS = 100
MAX_DAILY_BYTES = 10 * 10**6  # as sent, and so compressed. No request begins beyond it
DAILY_MB = "NEXTSTOP_OVERPASS_DAILY_MB"  # for a server that allows more
_EDGE_BYTES = 4096
_HOMES = "house", "detached", "apartments", "residential", "dormitory"


def checked_url(url: str) -> str:
    import httpx  # slow to import, and few commands need it

    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return url
    raise InputError("--overpass takes an address like https://example.org/api/interpreter.")


def query(box: Box) -> str:
    wanted = "".join(f"nwr[{key}][name];" for key in PLACE_KEYS)
    noted = f'[wikidata][memorial!~"{_any_of(TRIFLES)}"]'
    for sights, condition in (SIGHTS, ""), (NOTED_SIGHTS, noted):
        for key, values in sights.items():
            test = f'~"{_any_of(values)}"' if len(values) > 1 else f"={values[0]}"
            wanted += f'nwr[{key}{test}][name]{condition}[building!~"{_any_of(_HOMES)}"];'
    return f"[out:json][timeout:{QUERY_TIMEOUT_S}][bbox:{box}];({wanted});out geom qt;"


def _any_of(values: tuple[str, ...]) -> str:
    return f"^({'|'.join(values)})$"


def download(url: str, box: Box, to: Path, home: Path, progress: Progress) -> None:
    """Write a whole reply that holds places, or raise an `InputError` that says why not."""
    with _turn(home, progress):
        for attempt in range(1, ATTEMPTS + 1):
            usage = _Usage(home)
            usage.refuse_if_spent()
            while (left_s := usage.paused_until_s - time.time()) > 0:
                progress("Overpass is busy. Waiting to ask again", 0, None)
                time.sleep(min(left_s, 1))
            usage.note(0, was_refused=False)  # now, since a cancelled fetch is killed
            status, sizes = 0, [0]
            try:
                status = _request(url, box, to, progress, sizes.append)
            finally:
                usage.note(sizes[-1], was_refused=status >= 400)
            if status == 200:
                break
            if attempt == ATTEMPTS or status not in (*BUSY, TURNED_AWAY):
                raise InputError(_refusal(status))
    _refuse_unless_whole(to)


@contextmanager
def _turn(home: Path, progress: Progress) -> Iterator[None]:
    lock = data_folder.lock(home, "overpass")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            progress("Waiting for another download", 0, None)
    try:
        yield
    finally:
        lock.release()


def _refusal(status: int) -> str:
    if status in (TURNED_AWAY, 403):
        return (
            f"Overpass refused the request ({status}). It is overloaded, or has blocked this "
            "server. Try again later, or ask the operator to import an OpenStreetMap extract."
        )
    if status in BUSY:
        return "Overpass is too busy just now. Try again in a few minutes."
    advice = "Try again later" if status >= 500 else "The operator should check its URL"
    return f"Overpass answered {status}. {advice}."


def _request(
    url: str, box: Box, to: Path, progress: Progress, note_size: Callable[[int], None]
) -> int:
    progress("Asking Overpass", 0, None)
    deadline = time.monotonic() + REPLY_TIMEOUT_S
    import httpx

    try:
        with httpx.stream(
            "POST",
            url,
            data={"data": query(box)},
            headers={"User-Agent": f"nextstop/{nextstop.__version__} (self-hosted)"},
            timeout=httpx.Timeout(REPLY_TIMEOUT_S, connect=15),
            trust_env=False,  # the box goes to the host that the user was shown, and no other
        ) as reply:
            if reply.status_code != 200:
                return reply.status_code
            with to.open("wb") as file:
                for chunk in reply.iter_bytes():
                    file.write(chunk)
                    note_size(reply.num_bytes_downloaded)
                    if file.tell() > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise _too_much()
                    progress("Downloading places", file.tell(), None)
    except httpx.HTTPError:
        raise InputError(
            "Overpass could not be reached, or broke off. Try again in a few minutes."
        ) from None
    return 200


def _refuse_unless_whole(path: Path) -> None:
    """A failed query ends in a remark, by when an import would have stored its first places."""
    with path.open("rb") as file:
        head = file.read(_EDGE_BYTES)
        file.seek(max(0, path.stat().st_size - _EDGE_BYTES))
        tail = file.read()
    elements = re.match(rb'\s*\{.*?"elements"\s*:\s*\[\s*(\])?', head, re.S)
    if re.search(rb'\]\s*,\s*"remark"\s*:\s*"(?!runtime remark)', tail):
        raise _too_much()
    if not elements or not re.search(rb'[\]"]\s*\}\s*$', tail):
        raise InputError("Overpass sent something that is no list of places. Try again later.")
    if elements[1]:
        raise InputError("OpenStreetMap has no named places in this area.")


def _too_much() -> InputError:
    return InputError(
        "Overpass could not send all of this area. Try again at a quieter time, or ask the "
        "operator to import the town from an OpenStreetMap extract."
    )


def _daily_bytes() -> int:
    if not (stated := os.environ.get(DAILY_MB)):
        return MAX_DAILY_BYTES
    if not stated.isdecimal():
        raise InputError(f"{DAILY_MB} must be a whole number of megabytes, such as 800.")
    return int(stated) * 10**6


class _Usage:
    """The last day's requests: when each ended, its bytes, and whether it was refused."""

    def __init__(self, home: Path) -> None:
        self._path = home / data_folder.OVERPASS_USAGE
        known = json.loads(self._path.read_bytes()) if self._path.exists() else []
        self._requests = [x for x in known if 0 <= time.time() - x[0] < DAY_S]

    @property
    def paused_until_s(self) -> float:
        return float(max((s + PAUSE_S for s, _, refused in self._requests if refused), default=0))

    def refuse_if_spent(self) -> None:
        size = sum(size for _, size, _ in self._requests)
        if len(self._requests) >= MAX_DAILY_REQUESTS or size >= _daily_bytes():
            raise InputError(
                "This server has had its day's share of Overpass. Try again tomorrow, or ask the "
                "operator to import an OpenStreetMap extract."
            )

    def note(self, size: int, was_refused: bool) -> None:
        """Record one further request. A second call replaces the first."""
        with new_file(self._path, replace=True) as file:
            file.write(json.dumps([*self._requests, (time.time(), size, was_refused)]).encode())
