"""The reference is complete and current, and its examples give what they show."""

import doctest
import re
import shutil

import polars as pl
import pytest

import nextstop
from docs.generate import python as reference
from docs.generate.__main__ import PAGES
from nextstop.mining import stays
from nextstop.models.neural.trainer import Trainer
from nextstop.simulation import simulate
from tests.support.daily_life import life, write_track

TEMPLATE = reference.TEMPLATE.read_text("utf-8")
PATHS = reference.ENTRY.findall(TEMPLATE)
ITEMS = {
    reference.title(item): item
    for path in PATHS
    for item in reference.with_methods(reference.find(path))
}
TEXTS = {name: item.docstring.value if item.docstring else "" for name, item in ITEMS.items()}
EXAMPLES = {name: text for name, text in TEXTS.items() if ">>>" in text} | {"template": TEMPLATE}
# These make sense only within a model, so they are shown in the example of a whole one.
SHOWN_IN = (
    {"Baseline.scorer": "Baseline"}
    | dict.fromkeys(
        [name for name in ITEMS if name.startswith("Model.")]
        + ["Query.position", "World.in_time_order", "queries_before", "query_at"],
        "template",
    )
    | {"Scores.take": "Scores"}
)


@pytest.fixture(scope="module")
def example_folder(tmp_path_factory):
    folder, town = tmp_path_factory.mktemp("examples"), simulate(people=6, days=30)
    checkins = town.checkin_table().with_columns(pl.col("user").replace(town.people[0].id, "ann"))
    checkins.write_csv(folder / "checkins.csv")
    with nextstop.open(folder / "data") as engine:
        engine.import_file(folder / "checkins.csv")
        engine.import_file(write_track(folder / "gps.csv", life(42)), user="ben")
    return folder


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_what_it_shows(name, example_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_folder, tmp_path / "copy"))
    monkeypatch.setattr(Trainer, "MIN_STEPS", 1)  # what models learn is tested elsewhere
    with nextstop.open("data") as engine:
        names = {"nextstop": nextstop, "engine": engine, "__name__": "__main__"}
        example = doctest.DocTestParser().get_doctest(EXAMPLES[name], names, name, None, 0)
        failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    assert tried and not failed


def test_every_public_name_is_in_the_reference():
    public = {f"{module.__name__}.{x}" for module in (nextstop, stays) for x in module.__all__}
    for module in map(reference.find, ("nextstop.models.base", "nextstop.models.query")):
        own = [x for x in module.members.values() if not x.is_alias and not x.is_attribute]
        public |= {item.path for item in own if not item.name.startswith("_")}
    assert public - set(PATHS) == set()


@pytest.mark.parametrize("name", ITEMS)
def test_a_docstring_explains_each_argument_and_field(name):
    item = ITEMS[name]
    assert TEXTS[name]
    explained = {
        each.name.lstrip("*")
        for part in reference.sections(item)
        if part.kind.value in ("parameters", "attributes")
        for each in part.value
    }
    if item.is_function:
        assert explained == {each.name for each in item.parameters} - {"self"}
    elif item.is_class:
        members = item.all_members if "dataclass" in item.labels else item.members
        fields = {x for x, member in members.items() if member.is_attribute and x[0] != "_"}
        assert fields - {"model_config", *reference.INTERNAL.get(name, ())} <= explained


@pytest.mark.parametrize("name", [name for name, item in ITEMS.items() if item.is_function])
def test_a_function_has_an_example_that_uses_it(name):
    text = EXAMPLES.get(SHOWN_IN.get(name, name), "")
    code = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
    assert re.search(rf"\b{ITEMS[name].name}\(", code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current(page):
    assert page.read_text("utf-8") == PAGES[page](), "Run `make reference`."
