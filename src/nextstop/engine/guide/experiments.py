"""Starting and stopping experiments, and reporting how people respond to lists."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.scenarios import Experiment, RowResponses
from nextstop.engine.dispatch import performs
from nextstop.engine.guide.comparison import Totals, compare, responses_of, totals_of
from nextstop.engine.guide.request_ids import Origin
from nextstop.engine.guide.scenarios import checked_name, checked_rules, require
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.scenarios import ScenarioOperations
from nextstop.operations.table import Request
from nextstop.store.guide import responses, scenarios
from nextstop.store.guide.scenarios import StoredExperiment

_NOBODY = Totals(0, 0, [], [])


@performs(ScenarioOperations.start_experiment)
def start_experiment(context: Context, caller: Caller, request: Request) -> Experiment:
    """The same request again changes nothing."""
    name, given = checked_name(request.name), {"a": request.a or {}, "b": request.b}
    wanted = request.scenario, [checked_rules(context, rules, x) for x, rules in given.items()]
    with context.database.write() as connection:
        require(known := scenarios.current(connection), request.scenario)
        if same := next((x for x in scenarios.all_experiments(connection) if x.name == name), None):
            if same.stopped_s or (same.scenario, same.variants) != wanted:
                raise InputError(f"There has been an experiment {name!r}. Take a new name.", "name")
        elif other := known.running.get(request.scenario):
            message = f"The experiment {other.name!r} is running on that scenario. Stop it first."
            raise InputError(message, "scenario")
        else:
            scenarios.start(connection, name, *wanted, int(time.time()))
    return _record(_named(context, name), _by_variant(context) if same else {})


@performs(ScenarioOperations.stop_experiment)
def stop_experiment(context: Context, caller: Caller, request: Request) -> Experiment:
    """Its totals are kept, since its events will expire."""
    if (found := _named(context, request.name)).stopped_s is None:
        totals = _sides(found, _by_variant(context))
        with context.database.write() as connection:
            scenarios.stop(connection, found.key, int(time.time()), totals)
    return _record(_named(context, request.name), {})


@performs(ScenarioOperations.experiments)
def experiments(context: Context, caller: Caller, request: Request) -> list[Experiment]:
    with context.database.read() as connection:
        stored = scenarios.all_experiments(connection)
    live = _by_variant(context) if any(x.stopped_s is None for x in stored) else {}
    return [_record(x, live) for x in stored]


@performs(ScenarioOperations.click_rates)
def click_rates(context: Context, caller: Caller, request: Request) -> list[RowResponses]:
    found = sorted(_totals(context, attrgetter("row", "scenario", "model")).items())
    return [RowResponses(*vars(responses_of(totals)).values(), *sort) for sort, totals in found]


def _named(context: Context, name: str) -> StoredExperiment:
    with context.database.read() as connection:
        for stored in scenarios.all_experiments(connection):
            if stored.name == name:
                return stored
    raise NotFoundError(f"There is no experiment {name!r}.", "name")


def _by_variant(context: Context) -> dict[str, Totals]:
    return _totals(context, attrgetter("variant"))


def _totals(context: Context, group_of: Callable[[Origin], Hashable]) -> dict[Any, Totals]:
    with context.database.read() as connection:
        rows = responses.by_user(connection)
    group, groups = cache(lambda cited: group_of(Origin.parse(cited))), defaultdict(list)
    for cited, *counts in rows:
        groups[group(cited)].append(counts)
    return {name: totals_of(_summed(np.array(own, np.int64))) for name, own in groups.items()}


def _summed(rows: np.ndarray) -> np.ndarray:
    """By the user in the first column."""
    users = np.unique(rows[:, 0], return_inverse=True)[1]
    return np.column_stack([np.bincount(users, column) for column in rows.T[1:]])


def _sides(stored: StoredExperiment, live: dict[str, Totals]) -> list[Totals]:
    if stored.totals:
        return list(map(Totals._make, stored.totals))
    return [live.get(f"{stored.key}{side}", _NOBODY) for side in "ab"]


def _record(stored: StoredExperiment, live: dict[str, Totals]) -> Experiment:
    a, b = _sides(stored, live)
    return Experiment(
        stored.name,
        stored.scenario,
        dict(stored.variants[0]),
        dict(stored.variants[1]),
        datetime.fromtimestamp(stored.started_s, UTC),
        None if stored.stopped_s is None else datetime.fromtimestamp(stored.stopped_s, UTC),
        responses_of(a),
        responses_of(b),
        *compare(a, b),
    )
