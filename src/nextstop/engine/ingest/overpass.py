"""Asking an Overpass server for the places in a box, within its usage policy.

The policy asks for a client that names itself, few requests at once, a pause after a refusal, and
under 10,000 requests and 1 GB a day. The limits here hold for all who share a data folder.
"""

import json
import re
import time
from collections.abc import Iterator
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
from nextstop.formats.catalogues.osm import PLACE_KEYS

QUERY_TIMEOUT_S = 180
REPLY_TIMEOUT_S = 300  # the query may wait for a slot, and its reply must travel
PAUSE_S = 30
ATTEMPTS = 3
BUSY = 429, 503, 504
MAX_REPLY_BYTES = 200 * 10**6
MAX_DAILY_REQUESTS = 100
MAX_DAILY_BYTES = 800 * 10**6  # before a request, so that with its reply the day stays under 1 GB
_EDGE_BYTES = 4096


def checked_url(url: str) -> str:
    import httpx  # slow to import, and few commands need it

    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return url
    raise InputError("--overpass takes an address like https://example.org/api/interpreter.")


def query(box: Box) -> str:
    wanted = "".join(f"nwr[{key}][name];" for key in PLACE_KEYS)
    return f"[out:json][timeout:{QUERY_TIMEOUT_S}][bbox:{box}];({wanted});out center qt;"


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
            status = 0
            try:
                status = _request(url, box, to, progress)
            finally:
                usage.note(to.stat().st_size if to.exists() else 0, was_refused=status in BUSY)
            if status == 200:
                break
            if status not in BUSY:
                raise InputError(f"Overpass answered {status}. The operator should check its URL.")
            if attempt == ATTEMPTS:
                raise InputError("Overpass is too busy just now. Try again in a few minutes.")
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


def _request(url: str, box: Box, to: Path, progress: Progress) -> int:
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
        if len(self._requests) >= MAX_DAILY_REQUESTS or size >= MAX_DAILY_BYTES:
            raise InputError("This server has had its day's share of Overpass. Try again tomorrow.")

    def note(self, size: int, was_refused: bool) -> None:
        """Record one further request. A second call replaces the first."""
        with new_file(self._path, replace=True) as file:
            file.write(json.dumps([*self._requests, (time.time(), size, was_refused)]).encode())
