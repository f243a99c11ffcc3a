"""How many people have a routine by kind, and how many still do once their days are shuffled."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common import table
from benchmarks.forecast.data import imported
from nextstop.core.local_time import DAY_S
from nextstop.mining.forecast import History, local_days
from nextstop.mining.routines import Kind, find_kind_routines

SHUFFLES = 3


def kinds_found(history: History, shuffle: np.random.Generator | None = None) -> list[Kind]:
    """`shuffle` deals the observed days out again, each with its outings."""
    outings, observed = history.outings.copy(), history.observed
    if shuffle:
        moves = shuffle.permutation(observed) - observed
        moves_s = moves[np.searchsorted(observed[:-1], local_days(outings))] * DAY_S
        outings["start_s"] += moves_s
        outings["end_s"] += moves_s
    found = find_kind_routines(np.sort(outings, order="start_s"), observed)
    return [x.pattern.kind for x in found]


def report(people: list[History]) -> None:
    def row(name: str, found: list[list[Kind]]) -> list:
        naming_days = [any(x is not Kind.MOST_DAYS for x in kinds) for kinds in found]
        return [name, len(found), np.mean(list(map(bool, found))), np.mean(naming_days)]

    rng = np.random.default_rng(0)
    rows = [
        row("As they are", list(map(kinds_found, people))),
        row("Shuffled", [kinds_found(x, rng) for x in people * SHUFFLES]),
    ]
    table(["Days", "Histories", "With a routine by kind", "On particular days"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="check-ins with categories")
    report(list(imported({parser.parse_args().file: None}).values()))
