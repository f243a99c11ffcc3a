"""The operations, asked of a server."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from nextstop.client.transport import Transport, error_of, unreachable
from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.core.records.guide import Answer, Wish
from nextstop.core.records.ingest import ImportReport, Job
from nextstop.operations.arguments import AS_USER_HEADER, MAX_PAGE
from nextstop.operations.doors import Operations
from nextstop.operations.ingest import PathLike
from nextstop.operations.table import Operation, Route, operation_of

POLL_EVERY_S = 0.2
_GIVE_THE_INDEX = "add_visits_of_many", "add_events", "add_events_of_many"


def connect(url: str, token: str, *, timeout_s: float = 30) -> "Client":
    """Use a server as you would an `Engine`. Nothing is sent until a method is called.

    Args:
        url: The server's address, such as `http://localhost:8000`.
        token: The secret of an operator key or of a user's token.
        timeout_s: How long to wait for a connection, and for each part of a reply.

    Returns:
        The client. Close it, or use it in a `with` block.

    Example:
        >>> with nextstop.connect("http://localhost:8000", "ns_secret") as api:
        ...     api.as_user("ann")
        <nextstop as 'ann'>
    """
    return Client(Transport(url, token, checks.positive("timeout_s", timeout_s)))


class Client(Operations):
    """A server, with the methods, records and errors of `Engine`. Get one from `connect`.

    It lacks the methods that work on the data folder itself, such as `train` and `backup`. The
    API's own limits hold, such as 100 places in a list. It raises `ForbiddenError` for what its
    token may not do, and `StoreError` if the server cannot be reached. A request is tried up to
    three times, but only if it changes nothing the second time or is known not to have been taken.
    """

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def import_file(self, path: PathLike, **options: Any) -> ImportReport:
        """Upload one file, and wait for its import. Why rows were skipped is among the notes."""
        user, path = options.pop("user", None), Path(path)
        door = self.as_user(user)._door if options.pop("confined", False) else self
        if not isinstance(box := options.get("box"), str | None):
            options["box"] = ",".join(map(str, box))
        if isinstance(tags := options.get("tags"), list | tuple | set | frozenset):
            # Punctuation in a header is ignored, so a name needs no comma of its own.
            options["tags"] = ",".join(str(x).replace(",", " ") for x in tags) or None
        if isinstance(events := options.get("events"), Mapping):
            pairs = (f"{re.sub('[,=]', ' ', word)}={kind}" for word, kind in events.items())
            options["events"] = ",".join(pairs) or None
        query = {"name": path.name} | {x: v for x, v in options.items() if v is not None}
        try:
            with path.open("rb") as file:
                reply = door._send(
                    "POST", f"{_home_of(user)}/imports", False, params=query, content=file
                )
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.", "path") from None
        return self._report_of(str(path), reply)

    def fetch_places(
        self,
        box: Iterable[float],
        user: str | None = None,
        *,
        overpass: str | None = None,
        progress: Progress = silent,
    ) -> ImportReport:
        edges = dict(zip(("south", "west", "north", "east"), box, strict=False))
        reply = self._send("POST", f"{_home_of(user)}/place-fetches", True, json={"box": edges})
        return self._report_of("OpenStreetMap places", reply)

    def export(self, user: str) -> Iterator[bytes]:
        reply = self._send(
            "GET", f"{_home_of(checks.identifier('user', user))}/export", True, stream=True
        )

        def pieces() -> Iterator[bytes]:
            try:
                yield from reply.iter_bytes()
            except httpx.RequestError as error:
                raise unreachable(error) from None
            finally:
                reply.close()

        return pieces()

    def forecast_calendar(self, user: str, days: int = 7) -> bytes:
        path = f"{_home_of(checks.identifier('user', user))}/forecast.ics"
        return self._send("GET", path, True, params={"days": days}).content

    def recommend_many(self, questions: Sequence[Mapping[str, Any]]) -> list[Answer]:
        operation, answers = operation_of(Operations.recommend), []
        questions = checks.mappings("questions", questions)
        for reply in self._send("POST", "/v1/recommendations", True, **_as_body(questions)).json():
            if problem := reply.get("error"):
                status = 404 if problem["code"] == "not_found" else 422
                raise error_of(status, problem["message"], problem["field"])
            answers.append(_decoded(operation, reply))
        return answers

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        operation.check_ids(arguments)
        if "user" in arguments and arguments["user"] is None:
            arguments["user"] = self._acts_as
        route = next(x for x in operation.routes if _fits(x, arguments))
        left = {
            route.renamed.get(name, name): value
            for name, value in arguments.items()
            if name not in route.fixed and (value is not None or name not in operation.defaults)
        }
        in_path = [route.renamed.get(name, name) for name in route.in_path]
        path = route.path.format_map({name: _in_path(left.pop(name)) for name in in_path})

        def ask(**paging: int) -> Any:
            given = left[route.body] if route.body else left | paging
            is_query = route.method in ("GET", "DELETE")
            parts = {"params": _plain(given)} if is_query else _as_body(given)
            reply = self._send(route.method, path, operation.effect != "once", **parts)
            return reply.json() if reply.content else None

        try:
            if operation.envelope(route) != "pages":
                return _decoded(operation, ask(), is_list=bool(operation.envelope(route)))
            if "offset" in left:  # the caller does the paging
                return _decoded(operation, ask(limit=left.pop("n")))
            found, offset = [], 0
            while offset is not None:
                found += _decoded(operation, page := ask(limit=MAX_PAGE, offset=offset))
                offset = page["next_offset"]
            return found
        except InputError as error:
            own_names = {here: name for name, here in route.renamed.items()} | {"limit": "n"}
            if error.field and operation.name not in _GIVE_THE_INDEX:
                error.field = next((x for x in error.field.split(".") if not x.isdecimal()), None)
            if error.field not in arguments:
                error.field = own_names.get(error.field or "", error.field)
            raise

    def _send(self, method: str, path: str, is_repeatable: bool, **parts: Any) -> httpx.Response:
        if self._acts_as is not None:
            parts["headers"] = parts.get("headers", {}) | {AS_USER_HEADER: _in_path(self._acts_as)}
        return self._transport.send(method, path, is_repeatable, **parts)

    def _report_of(self, file: str, reply: httpx.Response) -> ImportReport:
        job = _adapter(Job).validate_json(reply.content)
        while not job.is_over:
            time.sleep(POLL_EVERY_S)
            job = self.upload(job.id)
        if job.error:
            raise InputError(job.error)
        told = vars(job).keys() & ImportReport.__dataclass_fields__.keys()
        return ImportReport(file, **{name: getattr(job, name) for name in told})


def _fits(route: Route, arguments: Mapping[str, Any]) -> bool:
    has_path = all(arguments[name] is not None for name in route.in_path)
    flags = ((name, x) for name, x in route.fixed.items() if route.role is None)
    return has_path and all(bool(arguments[name]) == x for name, x in flags)


def _home_of(user: str | None) -> str:
    return "/v1" if user is None else f"/v1/users/{_in_path(user)}"


def _in_path(value: object) -> str:
    """Dots are escaped too, or an id such as `..` would change the path."""
    return quote(str(value), safe="").replace(".", "%2E")


def _as_list(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _plain(given: Any) -> Any:
    try:
        return to_jsonable_python(given, fallback=_as_list)
    except (TypeError, ValueError):
        raise InputError("An argument cannot be sent as JSON.") from None


def _as_body(given: Any) -> dict[str, Any]:
    return {"content": json.dumps(_plain(given)), "headers": {"Content-Type": "application/json"}}


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)


def _decoded(operation: Operation, reply: Any, is_list: bool = True) -> Any:
    result = _adapter(operation.result).validate_python(reply["items"] if is_list else reply)
    if operation.types["return"] is Answer:
        result = Answer(result)
        result.model, result.request_id = reply["model"], reply.get("request_id")
        result.understood = _adapter(list[Wish]).validate_python(reply.get("understood", [])) or ()
        result.emptied_by = _adapter(Wish | None).validate_python(reply.get("emptied_by"))
    return result
