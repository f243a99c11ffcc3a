"""Whatever happens to the model's folder, the rest goes on."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

import nextstop
from nextstop.models.simple.popular import Popular
from nextstop.models.storage import model_store
from tests.support.stores import add_pairs

NOW = datetime(2024, 4, 1, tzinfo=UTC)


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def becomes(make):
    return lambda path: (remove(path), make(path))


def holds(content):
    return becomes(lambda path: path.write_bytes(content))


def edited(checksum, **changes):
    def edit(path):
        manifest = json.loads(path.read_bytes()) | changes
        if not checksum:  # as in a model of the released version
            del manifest["manifest_sha256"]
        path.write_text(json.dumps(manifest))

    return edit


WEIGHTS, MANIFEST, FOLDER = (
    "models/*/weights.safetensors",
    "models/*/model.json",
    "models/" + "?" * 32,
)
DAMAGE = {
    "weights cut": (WEIGHTS, holds(b"\x08")),
    "weights gone": (WEIGHTS, remove),
    "weights a pipe": (WEIGHTS, becomes(os.mkfifo)),
    "manifest noise": (MANIFEST, holds(b"\xff\x00 noise")),
    "manifest a list": (MANIFEST, holds(b"[]")),
    "manifest altered": (MANIFEST, edited(True, name="nearby-popular")),
    "unknown model": (MANIFEST, edited(False, name="gpt")),
    "newer format": (MANIFEST, edited(False, format=99)),
    "no report": (MANIFEST, edited(False, report=None)),
    "odd report": (MANIFEST, edited(False, report={"visits": "many"})),
    "folder gone": (FOLDER, remove),
    "folder a file": (FOLDER, holds(b"")),
    "pointer zeroed": ("models/current", holds(b"\0" * 32)),
    "pointer a folder": ("models/current", becomes(os.mkdir)),
    "all a file": ("models", holds(b"")),
    "all a dead link": ("models", becomes(lambda path: path.symlink_to("nowhere"))),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("trained")
    with nextstop.open(home) as engine:
        for i in range(4):
            engine.add_place(f"p{i}", 40.7 + i / 100, -74)
        for user in ("ada", "bob", "cy", "di"):
            visits = [(f"p{day % 4}", NOW - timedelta(day)) for day in range(2, 12)]
            add_pairs(engine, user, visits)
        untrained = engine.recommend("ada", now=NOW)
        engine.train("counting")
        by_counting = engine.recommend("ada", now=NOW)
        engine.train("popular")
        assert engine.recommend("ada", now=NOW) not in (untrained, by_counting)
    return home, untrained, by_counting


@pytest.fixture
def engine(trained, home):
    with nextstop.open(shutil.copytree(trained[0], home)) as opened:
        yield opened


def damage(home, kind):
    pattern, harm = DAMAGE[kind]
    harm(next(home.glob(pattern)))


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_built_in_model_answers_and_training_mends_it(engine, trained, kind, caplog, tmp_path):
    damage(engine.home, kind)
    assert engine.recommend("ada", now=NOW) == trained[1]
    status = engine.status()
    assert (status["model"], [status["model_problem"]]) == ("built-in", caplog.messages)
    assert caplog.messages[0].endswith("The built-in one answers meanwhile.")
    engine.backup(tmp_path / "backup")
    engine.train("popular")
    assert (engine.status()["model"], engine.status()["model_problem"]) == ("popular", None)


@pytest.mark.parametrize("kind", DAMAGE)
def test_erasure_leaves_nothing_of_it_on_disk_or_in_memory(engine, kind):
    assert engine.status()["model"] == "popular"
    damage(engine.home, kind)
    assert engine.status()["model"] == "popular"
    engine.forget("di")
    assert (engine.status()["model"], engine.status()["model_problem"]) == ("built-in", None)
    assert list(engine.home.glob(FOLDER)) == []


def test_a_damaged_lock_costs_nothing(engine):
    (engine.home / "models/next").mkdir()
    becomes(os.mkdir)(engine.home / "models/lock")
    assert engine.status()["model"] == "popular"
    engine.train("nearby-popular")
    assert engine.status()["model"] == "nearby-popular"


def test_a_model_that_is_put_back_is_used_again(engine, trained, monkeypatch, caplog):
    monkeypatch.setattr(model_store, "RETRY_S", 0)
    damage(engine.home, "weights cut")
    assert [engine.status()["model"] for _ in range(2)] == ["built-in"] * 2
    assert len(caplog.messages) == 1
    shutil.copytree(trained[0] / "models", engine.home / "models", dirs_exist_ok=True)
    assert engine.status()["model"] == "popular"


def test_a_model_that_loads_and_then_fails(engine, trained, monkeypatch, caplog):
    def fail(*arguments):
        raise IndexError(str(407 / 10))

    for method in ("score", "prepare", "keep_only"):
        monkeypatch.setattr(Popular, method, fail)
    engine.prepare()
    assert [engine.recommend("ada", now=NOW) for _ in range(2)] == [trained[2]] * 2
    [line] = caplog.messages
    assert line.startswith("The model failed with IndexError") and "40.7" not in line
    engine.forget("di")
    assert engine.status()["model"] == "built-in"
