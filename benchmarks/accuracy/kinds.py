"""The share of each file's check-ins and places that get a kind other than `other`.

Files are read as `nextstop import` reads them. Places with no category are counted apart.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from benchmarks.common import table
from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.records.places import Place
from nextstop.formats import ImportOptions, read_file


def categories_in(file: Path) -> tuple[Counter[str | None], Counter[str | None]]:
    """The numbers of check-ins and of places, by category."""
    places: dict[str, Place] = {}
    visited: Counter[str] = Counter()
    for batch in read_file(
        file, ImportOptions(), lambda ids: [places[x] for x in ids if x in places]
    ):
        places.update({place.id: place for place in batch.place_records()})
        visited.update(batch.visits["place"])
    check_ins = Counter(places[x].category for x in visited.elements())
    return check_ins, Counter(place.category for place in places.values())


def coverage(counts: Counter[str | None]) -> tuple[str, str]:
    total = counts.total() - counts[None]
    known = sum(n for category, n in counts.items() if kind_of(category) not in (None, "other"))
    return (f"{total:,}", f"{known / total:.1%}") if total else ("", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--draw", type=int, default=0, help="List this many mappings, to check.")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    found = {file.name: categories_in(file) for file in given.files}
    table(
        ["File", "Check-ins", "With a kind", "Places", "With a kind", "Places with no category"],
        (
            (name, *coverage(check_ins), *coverage(places), f"{places[None]:,}")
            for name, (check_ins, places) in found.items()
        ),
    )
    if given.draw:
        distinct = sorted({x for _, places in found.values() for x in places if x})
        drawn = random.Random(given.seed).sample(distinct, min(given.draw, len(distinct)))
        headers = [f"Category (of {len(distinct):,})", "Kind", "Label"]
        table(headers, ((x, kind_of(x), label_of(x)) for x in drawn))
