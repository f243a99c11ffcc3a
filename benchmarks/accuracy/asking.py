"""How well requests in plain words are understood, and whether a search finds every cuisine.

    python -m benchmarks.accuracy.asking [EXTRACT.osm.pbf ...]

The cuisines are counted in the extract's own tags, without nextstop's reader.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import osmium

import nextstop
from benchmarks.common import table
from tests.support.plain_requests import SETS, differences, is_silently_misread, labelled

COMMONEST, PAGE = 10, 100


def requests() -> Iterator[list[object]]:
    for name in SETS:
        meanings = labelled(name)
        missed = [text for text, means in meanings.items() if any(differences(text, means))]
        silent = [text for text in missed if is_silently_misread(text, meanings[text])]
        yield [name, len(meanings), len(meanings) - len(missed), len(silent), "; ".join(missed)]


def tagged(extract: Path) -> dict[str, set[str]]:
    """The ids of the named objects with each cuisine."""
    found = defaultdict(set)
    for each in osmium.FileProcessor(extract).with_filter(osmium.filter.KeyFilter("cuisine")):
        sort = {"n": "node", "w": "way", "r": "relation"}[each.type_str()]
        for cuisine in each.tags["cuisine"].lower().split(";") if "name" in each.tags else ():
            found[cuisine.strip()].add(f"{sort}/{each.id}")
    return found


def search(engine: nextstop.Engine, text: str) -> set[str]:
    found: list[str] = []
    while page := engine.search_places(text, n=PAGE, offset=len(found), include_closed=True):
        found += [x.id for x in page]
    return set(found)


def cuisines(extract: Path) -> list[object]:
    commonest = sorted(tagged(extract).items(), key=lambda x: (-len(x[1]), x[0]))[:COMMONEST]
    objects, no_places, missed = 0, [], []
    with tempfile.TemporaryDirectory() as home, nextstop.open(home) as engine:
        engine.import_file(extract)
        for cuisine, ids in commonest:
            found, objects = search(engine, cuisine.replace("_", " ")), objects + len(ids)
            for each in ids:
                try:
                    missed += [each] * (engine.place(each).id not in found)  # it may be merged
                except nextstop.NotFoundError:
                    no_places.append(each)
    names = ", ".join(cuisine for cuisine, _ in commonest)
    found_count = objects - len(no_places) - len(missed)
    return [extract.name, names, objects, found_count, " ".join(missed), " ".join(no_places)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extracts", type=Path, nargs="*")
    extracts = parser.parse_args().extracts
    table(["Set", "Requests", "As meant", "Silently misread", "Missed"], requests())
    heads = "Extract", "Cuisines", "Tagged", "Found", "Missed", "Not imported"
    table(heads, map(cuisines, extracts))


if __name__ == "__main__":
    main()
