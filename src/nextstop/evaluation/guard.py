"""Keeping the future from models that are not built in.

Built-in models read the whole world as of a moment, and tests hold them to that. Any other model
is given a second world, which does not contain what it must not know.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from nextstop.core.progress import Progress
from nextstop.core.world import World
from nextstop.evaluation.split import Part, Split
from nextstop.models.base import Model, TrainingData
from nextstop.models.query import Query, Scores, query_at

HELD_OUT = 1 / 9  # of the train part: as many visits as the valid part has in a split by time


class Guard:
    """Owns the world that guarded models see.

    Visits and places are renumbered, since their rows in the source follow the files, and so tell
    of later visits. The world is always the same object, with the same users and places, so a
    reference that a model keeps from `fit` shows just what `score` is shown.
    """

    def __init__(self, source: World, split: Split) -> None:
        self._source, self._split, self.world = source, split, World()
        self._source_places = _places_in_blind_order(source, split.train)
        self._own_places = np.argsort(self._source_places)
        self.world.put_places([source.places[row] for row in self._source_places.tolist()])
        self.world.put_users(source.users.names)

    def fit(self, model: Model, part: Part, seed: int, progress: Progress) -> None:
        """Fit the model in a world that lacks the part on which it will be scored."""
        split = self._split
        if part == "test":
            model.fit(self._training_data(split.train, split.held_out, split.valid, seed, progress))
            return
        # Choices cannot be made on the targets, so the end of the train part stands in for them.
        older, latest = np.split(split.train, [round(len(split.train) * (1 - HELD_OUT))])
        data = self._training_data(older, latest, latest, seed, progress)
        model.fit(data)
        model.catch_up(data, np.arange(len(older), len(split.train), dtype=np.int32))

    def replay(self, queries: Sequence[Query]) -> Iterator[tuple[list[int], list[Query]]]:
        """Grow the world from moment to moment, giving the numbers and queries asked at each."""
        known = list(map(self._known_at, queries))
        self.world.clear_visits()
        in_order = sorted(range(len(queries)), key=known.__getitem__)
        for count, group in groupby(in_order, known.__getitem__):
            self._show(count)
            numbers = list(group)
            yield numbers, [self._renumbered(queries[number]) for number in numbers]

    def show(self, query: Query) -> Query:
        """Move the world to one query's moment. Returns the query to ask there."""
        self._show(self._known_at(query))
        return self._renumbered(query)

    def own_rows(self, places: np.ndarray) -> np.ndarray:
        return np.asarray(self._own_places[places], np.int32)

    def in_source(self, scores: Scores) -> Scores:
        """A guarded model's answer, with its places as rows of the source."""
        return scores._replace(places=self._source_places[scores.places])

    def show_all(self, queries: Sequence[Query]) -> list[Query]:
        """Show every visit, for timing once all scoring is over. Returns the queries to ask."""
        self.world.clear_visits()
        self._add(self._source.in_time_order())
        return [self._renumbered(query) for query in queries]

    def _renumbered(self, query: Query) -> Query:
        own = query_at(self.world, query.user, query.now_s, at_s=query.at_s, near=query.near)
        return own._replace(extra=np.sort(self.own_rows(query.extra))) if len(query.extra) else own

    def _known_at(self, query: Query) -> int:
        source = self._source
        return len(source.everyone.until(source.visits, 0, query.now_s, query.before_row))

    def _show(self, count: int) -> None:
        """Hold just the source's first visits in time order."""
        if count < len(self.world.visits):
            self.world.clear_visits()
        self._add(self._source.in_time_order()[len(self.world.visits) : count])

    def _training_data(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        targets: np.ndarray,
        seed: int,
        progress: Progress,
    ) -> TrainingData:
        rows = self._source.in_time_order()
        rows = rows[np.isin(rows, np.append(train, held_out))]
        self.world.clear_visits()
        self._add(rows)
        renumbered = np.full(len(self._source.visits), -1, np.int32)
        renumbered[rows] = np.arange(len(rows))
        valid = renumbered[targets]
        valid = valid[self.world.visits["previous"][valid] >= 0]
        shown = Split(renumbered[train], valid, valid[:0], {}, renumbered[held_out])
        return shown.training_data(self.world, seed, progress)

    def _add(self, rows: np.ndarray) -> None:
        if len(rows):
            new = self._source.visits[rows]
            places = self._own_places[new["place"]]
            self.world.add_visits(new["user"], places, new["time_s"], new["offset_s"])


class Guarded(Model):
    """Is asked in the source, and passes each query to a model that sees only the guard's world."""

    def __init__(self, model: Model, guard: Guard) -> None:
        self._model, self._guard = model, guard
        vars(self)["reads_only_crowd"] = model.reads_only_crowd  # over the class's

    def can_answer(self, world: World, query: Query) -> bool:
        return self._model.can_answer(self._guard.world, self._guard.show(query))

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        guard = self._guard
        return [
            guard.in_source(self._model.score(guard.world, [guard.show(x)])[0]) for x in queries
        ]

    def unknown_places(self, world: World, places: np.ndarray) -> np.ndarray | None:
        return self._model.unknown_places(self._guard.world, self._guard.own_rows(places))


def _places_in_blind_order(world: World, train: np.ndarray) -> np.ndarray:
    """By first visit in the train part, and then by a hash of the id.

    In the order of a file, the first place that has no visit yet is the next to be discovered.
    """
    ids, visited = world.places.ids, world.visits["place"][train]
    seen, firsts = np.unique(visited, return_index=True)
    others = np.setdiff1d(np.arange(len(ids)), seen).tolist()
    others.sort(key=lambda row: hashlib.sha256(ascii(ids[row]).encode()).digest())
    return np.array([*visited[np.sort(firsts)], *others], np.int32)
