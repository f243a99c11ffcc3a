"""The rules of the layout that import-linter cannot check."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = [
    ".".join(init.parent.relative_to(ROOT / "src").parts)
    for init in sorted((ROOT / "src").rglob("__init__.py"))
]


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_has_all_that_it_lists(name):
    package, found = import_module(name), {}
    exec(f"from {name} import *", found)
    assert package.__doc__ and set(getattr(package, "__all__", ())) <= set(found)


def test_no_test_imports_a_benchmark():
    importing = re.compile(r"^\s*(from|import) benchmarks\b", re.M)
    assert not [x for x in (ROOT / "tests").rglob("*.py") if importing.search(x.read_text())]
