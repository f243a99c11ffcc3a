"""Storing the operator's rules, and finding those that hold for one list."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from pydantic_core import to_jsonable_python

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.limits import MAX_PLACE_IDS, MAX_SCENARIOS
from nextstop.core.records.scenarios import Scenario, VariantModel
from nextstop.engine.dispatch import performs
from nextstop.engine.guide.boosts import checked_boosts
from nextstop.engine.places.selecting import conditions_in, refuse_unknown_keys
from nextstop.engine.services import Context
from nextstop.operations.arguments import VariantRules
from nextstop.operations.caller import Caller
from nextstop.operations.scenarios import ScenarioOperations
from nextstop.operations.table import Request
from nextstop.store.guide import scenarios
from nextstop.store.guide.scenarios import Rules, Scenarios

DEFAULT = "default"


class Setting(NamedTuple):
    """What holds for one user's list."""

    scenario: str
    rules: tuple[Rules, ...] = ()
    variant: str = ""  # the experiment's key, and then a or b
    model: str | None = None


_PLAIN = Setting(DEFAULT)


def setting_for(known: Scenarios, name: str | None, user: str | None) -> Setting:
    """A visitor is in no experiment, since nothing tells one from another."""
    if name is None and not (known.rules or known.running):
        return _PLAIN
    require(known, name := name or DEFAULT)
    rules = (known.rules[name],) if name in known.rules else ()
    if not user or not (experiment := known.running.get(name)):
        return Setting(name, rules)
    side = hashlib.blake2b(f"{experiment.name}\0{user}".encode()).digest()[0] % 2
    own = experiment.variants[side]
    return Setting(name, (*rules, own), f"{experiment.key}{'ab'[side]}", own.get("model"))


def require(known: Scenarios, name: str) -> None:
    if name != DEFAULT and name not in known.rules:
        raise NotFoundError(f"There is no scenario {name!r}.", "scenario")


@performs(ScenarioOperations.set_scenario)
def set_scenario(context: Context, caller: Caller, request: Request) -> Scenario:
    name = checked_name(request.name)
    rules = checked_rules(context, {x: y for x, y in vars(request).items() if x in _RULES})
    with context.database.write() as connection:
        if len({*scenarios.current(connection).rules, name}) > MAX_SCENARIOS:
            raise InputError(f"There can be {MAX_SCENARIOS} scenarios. Remove one first.", "name")
        scenarios.put(connection, name, rules)
    return Scenario(name, rules)


@performs(ScenarioOperations.scenarios)
def list_scenarios(context: Context, caller: Caller, request: Request) -> list[Scenario]:
    with context.database.read() as connection:
        return [Scenario(x, dict(y)) for x, y in scenarios.current(connection).rules.items()]


@performs(ScenarioOperations.remove_scenario)
def remove_scenario(context: Context, caller: Caller, request: Request) -> None:
    with context.database.write() as connection:
        if running := scenarios.current(connection).running.get(request.name):
            raise InputError(f"Stop its experiment {running.name!r} first.", "name")
        scenarios.remove(connection, request.name)


_RULES = frozenset(VariantRules.__annotations__)


def checked_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z0-9_-]{1,40}", name):
        raise InputError("name must be up to 40 letters, digits, hyphens and underscores.", "name")
    return name


def checked_rules(context: Context, given: object, argument: str | None = None) -> dict[str, Any]:
    """As JSON holds them, and without those that ask for nothing."""
    if not isinstance(given, Mapping) or not given.keys() <= _RULES:
        raise InputError(f"A variant may have {', '.join(sorted(_RULES))}.", argument)
    with context.world() as world:
        refuse_unknown_keys(world, None, conditions_in(given))
        checked_boosts(world, None, given.get("boost") or ())
    checks.texts("exclude", given.get("exclude") or (), MAX_PLACE_IDS)
    if given.get("radius_km") is not None:
        checks.positive("radius_km", given["radius_km"])
    if given.get("model") not in (None, *get_args(VariantModel)):
        raise InputError(f"model must be one of {', '.join(get_args(VariantModel))}.", argument)
    rules = {name: given[name] for name in sorted(given) if given[name]}
    return dict(to_jsonable_python(rules, fallback=lambda x: x.tolist()))
