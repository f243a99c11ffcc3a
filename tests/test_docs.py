"""The manual's examples, run page by page on simulated stand-ins for the files that they name."""

import gzip
import json
import re
import shlex
import tomllib
import zipfile
from pathlib import Path

import osmium
import polars as pl
import pytest
import typer

from nextstop.cli import app
from nextstop.core.places.kind_rules import rule_files
from nextstop.models.fusion import training
from nextstop.models.neural.trainer import Trainer
from nextstop.models.registry import create
from nextstop.simulation import simulate
from tests.support.daily_life import life

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALKS = "your-own-history.md", "add-to-an-app.md", "compare-a-model.md"  # test_walks.py runs these
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
COMMAND = re.compile(r"^(|.*(?:bin/|-m |=\S+ |exec nextstop ))nextstop (.*(?:\n +\[.*)*)", re.M)
NOT_RUN = re.compile(
    r"\[|FILE|^serve|^mcp|://|--workers|--home (old|new)"
)  # a synopsis, or it needs other processes
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder, town, fixes = tmp_path_factory.mktemp("files"), simulate(people=3, days=20), life(8)
    visits = town.checkin_table().with_columns(pl.col("user").replace(town.people[0].id, "470"))
    visits.write_csv(folder / "visits.csv")
    town.place_table().write_csv(folder / "places.csv")
    for name, separator in ("foursquare-nyc.tsv.gz", "\t"), ("nyc-benchmark.csv.gz", ","):
        (folder / name).write_bytes(gzip.compress(visits.write_csv(separator=separator).encode()))

    path = [{"point": f"{lat}°, {lon}°", "time": time.isoformat()} for time, lat, lon in fixes]
    span = {"startTime": path[0]["time"], "endTime": path[-1]["time"], "timelinePath": path}
    (folder / "Timeline.json").write_text(json.dumps({"semanticSegments": [span]}))
    with zipfile.ZipFile(folder / "takeout.zip", "w") as archive:
        archive.write(folder / "Timeline.json", "Takeout/Timeline.json")
    (folder / "walks").mkdir()
    point = '<trkpt lat="34" lon="-118"><time>2024-05-01T10:00:00Z</time></trkpt>'
    (folder / "walks/one.gpx").write_text(f"<gpx><trk><trkseg>{point}</trkseg></trk></gpx>")
    report = json.dumps({"_type": "location", "lat": 34, "lon": -118, "tst": 1714600000})
    (folder / "2024-05.rec").write_text(f"2024-05-01T21:46:40Z\t*\t{report}\n")
    with osmium.SimpleWriter(folder / "monaco-latest.osm.pbf") as writer:
        tags = {"name": "Corner Cafe", "amenity": "cafe"}
        writer.add_node(osmium.osm.mutable.Node(id=1, location=(7.42, 43.73), tags=tags))
    return folder


def check_options(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    known = {name for option in command.params for name in option.opts + option.secondary_opts}
    assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= known


@each_page
def test_examples(page, stand_ins, tmp_path, monkeypatch):
    for file in stand_ins.iterdir():
        (tmp_path / file.name).symlink_to(file)
    monkeypatch.chdir(tmp_path)
    # Models stop after a few steps: what they learn is tested elsewhere.
    monkeypatch.setattr(training, "MIN_STEPS", 1)
    monkeypatch.setattr(Trainer, "MIN_STEPS", 1)
    monkeypatch.setattr(Trainer, "MIN_GAIN", 1)
    is_run = page.name not in WALKS
    for language, text in FENCED.findall(page.read_text()):
        if language == "python" and is_run:
            exec(text, {"__name__": "__main__"})
        elif language == "toml" and page.name == "kinds.md":
            (tmp_path / "kinds.toml").write_text(text, encoding="utf-8")
            monkeypatch.setenv("NEXTSTOP_KINDS", str(tmp_path / "kinds.toml"))
            own, _ = rule_files.__wrapped__()  # past the cache, which other tests share
            assert own.categories
        elif language == "toml" and "project" not in (tables := tomllib.loads(text)):
            for name, settings in tables.items():
                create(name, settings)
        for before, line in COMMAND.findall(text):
            check_options(words := shlex.split(line, comments=True))
            if is_run and not before and not NOT_RUN.search(" ".join(words)):
                assert not app(words, standalone_mode=False), line


@each_page
def test_links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target


def test_the_contents_list_every_page():
    contents = ROOT / "docs/README.md"
    listed = {contents.parent / x for x in re.findall(r"\]\(([\w/-]+\.md)", contents.read_text())}
    assert listed == set(PAGES[2:]) - {contents}
