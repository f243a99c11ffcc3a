"""What a user had under way when they were erased changes nothing afterwards."""

from contextvars import Context

import pytest

from nextstop.server.http import auth
from nextstop.server.tasks import subprocess_main
from tests.support.api import Api, refusal, visit
from tests.support.lives import CAFE, commuter, write_csv

pytestmark = pytest.mark.only_on("sqlite")


def replace_account(engine):
    """As another caller would, whose writes do not depend on this one's token or job."""
    Context().run(engine._context.erasures._remove, "ada")
    Context().run(engine._context.access.issue, "user", "ada")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/visits", [visit("cafe")]),
        ("POST", "/tokens", {"kind": "user"}),
        ("POST", "/imports", "time,lat,lon"),
        ("DELETE", "", None),
    ],
)
def test_a_request_never_reaches_a_new_account(engine, monkeypatch, method, path, body):
    def then_erased(*arguments, **options):
        token = identify(*arguments, **options)
        replace_account(engine)
        return token

    engine.add_place("cafe", *CAFE)
    ada, identify = Api(engine).ada, auth.known_token
    monkeypatch.setattr(auth, "known_token", then_erased)
    assert refusal(ada.request(method, f"/v1/users/ada{path}", json=body))[0] == 401
    assert len(engine._context.access.tokens("ada")) == 1
    assert (engine.visits("ada"), engine._context.jobs.unfinished()) == ([], [])


def test_an_upload_never_reaches_a_new_account(engine, tmp_path, monkeypatch):
    def after_erasure(*arguments, **options):
        replace_account(engine)
        return import_file(*arguments, **options | {"progress": lambda *_: None})

    job, import_file = engine._context.jobs.create("ada"), engine.import_file
    monkeypatch.setattr(engine, "import_file", after_erasure)
    path = write_csv(tmp_path / "track.csv", commuter(1))
    subprocess_main.import_file(engine, job.id, str(path), {"user": "ada", "confined": True})
    assert (engine._context.access.users(), engine.status()["fixes"]) == (["ada"], 0)
