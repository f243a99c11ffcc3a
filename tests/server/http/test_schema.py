"""Schemathesis finds no 500, and no reply that differs from the schema.

For a deeper, unseeded run: NEXTSTOP_EXAMPLES=200 pytest tests/server/http/test_schema.py
"""

import os
import socket

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.api import as_fixes, ok, visit
from tests.support.daily_life import life

pytestmark = pytest.mark.only_on("postgresql")  # which refuses more values than SQLite
DEEP = int(os.environ.get("NEXTSTOP_EXAMPLES", 0))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def no_network(monkeypatch):
    """Generated push addresses must never be looked up or called."""
    calls = []

    def refuse(*arguments, **_):
        calls.append(arguments)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not calls


def without_background(app):
    """Schemathesis starts and stops the app around its calls, which would end its workers."""

    async def call(scope, receive, send):
        if scope["type"] != "lifespan":
            return await app(scope, receive, send)
        for step in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{step}.complete"})
        return None

    return call


def exercise(operation, secret, known):
    modes = map(operation.as_strategy, schemathesis.GenerationMode)

    @hypothesis.settings(
        max_examples=DEEP or 6,
        derandomize=not DEEP,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.one_of(*modes), hypothesis.strategies.booleans())
    def check(case, made_up_ids):
        if not made_up_ids:  # or few calls would get further than "no such user"
            case.path_parameters = {k: known.get(k, v) for k, v in case.path_parameters.items()}
        if isinstance(case.body, dict) and "enabled" in case.body:
            case.body["enabled"] = False  # nobody is opted in to push
        case.call_and_validate(headers={"Authorization": f"Bearer {secret}"}, checks=CHECKS)

    check()


def test_every_operation(api, quick_workers, no_network):
    ok(api.ada.post("/v1/users/ada/fixes", json=as_fixes(life(15))))
    ok(api.ada.post("/v1/users/ada/visits", json=[visit("cafe")]))
    known = {
        "user": "ada",
        "place_id": "cafe",
        "area_id": api.engine.areas("ada")[0].id,
        "visit_id": api.engine.visits("ada")[0].id,
        "job_id": api.engine._context.jobs.create("ada").id,
        "day": "2024-02-06",
    }
    key, device = (
        api.engine._context.access.issue("operator")[1],
        api.engine._context.access.issue("device", "bob")[1],
    )
    schema = schemathesis.openapi.from_asgi("/openapi.json", without_background(api.app))
    schema.config.generation.update(with_security_parameters=False)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 40
    # Deletions go last, and ada's own the very last, so that the others have data to answer with.
    for operation in sorted(operations, key=lambda o: (o.method == "delete", -len(o.path))):
        exercise(operation, device if "/trackers/" in operation.path else key, known)
    api.service.subprocesses.stop()
