"""The operator's scenarios and experiments, and the secret that signs lists' ids."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, delete, insert, select, update

from nextstop.store.schema import experiments, scenarios, state
from nextstop.store.sql.database import revision

Rules = Mapping[str, Any]  # filters and boosts, and for a variant perhaps a model


class StoredExperiment(NamedTuple):
    key: int
    name: str
    scenario: str
    variants: Sequence[Rules]
    started_s: int
    stopped_s: int | None
    totals: Any


class Scenarios(NamedTuple):
    """By the scenario's name."""

    rules: Mapping[str, Rules] = {}
    running: Mapping[str, StoredExperiment] = {}


def current(connection: Connection) -> Scenarios:
    rules = connection.execute(select(scenarios).order_by(scenarios.c.name))
    running = {x.scenario: x for x in all_experiments(connection) if x.stopped_s is None}
    return Scenarios({x.name: x.rules for x in rules}, running)


def put(connection: Connection, name: str, rules: Rules) -> None:
    remove(connection, name)
    connection.execute(insert(scenarios).values(name=name, rules=rules))


def remove(connection: Connection, name: str) -> None:
    _change(connection, delete(scenarios).where(scenarios.c.name == name))


def all_experiments(connection: Connection) -> list[StoredExperiment]:
    """The latest first."""
    query = select(*experiments.c[StoredExperiment._fields]).order_by(experiments.c.key.desc())
    return list(map(StoredExperiment._make, connection.execute(query)))


def start(
    connection: Connection, name: str, scenario: str, variants: Sequence[Rules], time_s: int
) -> None:
    row = {"name": name, "scenario": scenario, "variants": variants, "started_s": time_s}
    _change(connection, insert(experiments).values(row))


def stop(connection: Connection, key: int, time_s: int, totals: Any) -> None:
    running = update(experiments).where(experiments.c.key == key, experiments.c.stopped_s.is_(None))
    _change(connection, running.values(stopped_s=time_s, totals=totals))


def list_key(connection: Connection) -> bytes:
    return bytes.fromhex(connection.execute(select(state.c.list_key)).scalar_one())


def _change(connection: Connection, statement: Executable) -> None:
    connection.execute(statement)
    connection.execute(update(state).values(scenarios_changed=revision(connection)))
