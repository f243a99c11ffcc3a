"""Models by name. Each is imported only when asked for, since some need PyTorch."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from pydantic import BaseModel, ValidationError

from nextstop.core.errors import ModelError
from nextstop.models import pytorch
from nextstop.models.base import Model

DEFAULT_MODEL = "fusion"
BUILT_IN = "built-in"
GUIDE = "guide"
MODELS = {
    "fusion": "nextstop.models.fusion.model:Fusion",
    BUILT_IN: "nextstop.models.fusion.model:BuiltIn",
    GUIDE: "nextstop.models.discovery.model:BuiltInGuide",
    "popular": "nextstop.models.simple.popular:Popular",
    "nearby-popular": "nextstop.models.simple.popular:NearbyPopular",
    "counting": "nextstop.models.simple.counting:Counting",
    "item-cf": "nextstop.models.simple.item_cf:ItemCf",
    "periodic-cf": "nextstop.models.simple.periodic_cf:PeriodicCf",
    "janicp": "nextstop.models.janicp.model:Janicp",
    "janicp-inherent": "nextstop.models.janicp.model:InherentJanicp",
    "janicp-contextual": "nextstop.models.janicp.model:ContextualJanicp",
    "fpmc": "nextstop.models.baselines.fpmc:Fpmc",
    "strnn": "nextstop.models.baselines.strnn:Strnn",
    "shan": "nextstop.models.baselines.shan:Shan",
    "sae-nad": "nextstop.models.baselines.sae_nad:SaeNad",
    "tisasrec": "nextstop.models.baselines.tisasrec:Tisasrec",
    "stan": "nextstop.models.baselines.stan:Stan",
}
BASELINES = "fpmc", "strnn", "shan", "sae-nad", "tisasrec", "stan"
NEURAL = "janicp", "janicp-inherent", "janicp-contextual", *BASELINES  # they answer with PyTorch
ENTRY_POINTS = "nextstop.models"


def available() -> dict[str, str]:
    """Where each model's class is: the built-in ones, then those of other installed packages."""
    outside = {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
    return MODELS | {name: path for name, path in outside.items() if name not in MODELS}


def name_of(source: str | type[Model]) -> str:
    """What a model is called in results and messages."""
    return source if isinstance(source, str) else source.__name__


def create(source: str | type[Model], settings: Mapping[str, Any] | None = None) -> Model:
    """An untrained model, from a registered name or a class, with `settings` over its defaults.

    Names come from stored models and backups too, so one is never taken as a path to import.
    """
    name = name_of(source)
    if source in NEURAL:
        pytorch.require(f"The model {name}")
    try:
        model = (_registered(source) if isinstance(source, str) else source)()
    except (ImportError, AttributeError, TypeError) as error:
        if pytorch.is_cause_of(error):
            raise pytorch.missing(f"The model {name}") from error
        raise ModelError(f"The model {name!r} cannot be loaded: {error}") from error
    if not isinstance(model.config, BaseModel):
        raise ModelError(f"The `config` of {name} must be an instance of a Config class.")
    defaults = model.config.model_dump()
    try:
        model.config = type(model.config).model_validate({**defaults, **(settings or {})})
    except ValidationError as error:
        problem = error.errors()[0]
        raise ModelError(
            f"Setting {'.'.join(map(str, problem['loc']))!r} of {name}: {problem['msg']}. "
            f"Its settings are: {', '.join(defaults) or 'none'}."
        ) from None
    return model


def create_to_fit(source: str | type[Model], settings: Mapping[str, Any] | None = None) -> Model:
    """As `create`, but a model that could not be fitted here is refused before any slow work."""
    model = create(source, settings)
    if source == DEFAULT_MODEL:
        pytorch.require(f"Training {DEFAULT_MODEL}")
    return model


def load_class(path: str) -> type[Model]:
    """Import `module:Class` or `file.py:Class`. It runs code: give it only what the user typed."""
    where, _, name = path.rpartition(":")
    if not where or not name:
        raise ModelError(f"Name a class as module:Class or file.py:Class, not as {path!r}.")
    try:
        module = _run_file(Path(where)) if where.endswith(".py") else import_module(where)
    except Exception as error:
        if pytorch.is_cause_of(error):
            raise pytorch.missing(f"The model {path}") from error
        raise ModelError(f"The model {path!r} cannot be loaded: {_cause(error)}") from error
    if not hasattr(module, name):
        raise ModelError(f"The model {path!r} cannot be loaded: {where} has no class {name}.")
    return checked_class(getattr(module, name), path)


def checked_class(found: object, name: str) -> type[Model]:
    """`found`, if it is a class that can be used as a model."""
    if isinstance(found, Model):
        raise ModelError(f"Give the class {type(found).__name__} itself, and not an instance.")
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise ModelError(f"{name} is not a subclass of nextstop.models.base.Model.")
    if inspect.isabstract(found):
        raise ModelError(f"{name} must define {', '.join(sorted(found.__abstractmethods__))}.")
    return found


def _registered(name: str) -> type[Model]:
    known = MODELS if name in MODELS else available()
    if name in known:
        found: type[Model] = resolve_name(known[name])
        return found
    if ":" in name:
        raise ModelError(
            f"Only `evaluate` takes a class such as {name!r}. A model that is trained and stored "
            f"needs a registered name: give it one in the entry points {ENTRY_POINTS!r}."
        )
    raise ModelError(f"There is no model called {name!r}. Choose from: {', '.join(known)}.")


def _run_file(file: Path) -> ModuleType:
    """Under a name of its own, so that it replaces no module that happens to share its stem."""
    file = file.resolve()
    module = ModuleType(f"_nextstop_model_{hashlib.sha256(bytes(file)).hexdigest()[:12]}")
    code = compile(file.read_bytes(), file, "exec")
    module.__file__, sys.modules[module.__name__] = str(file), module
    if str(file.parent) not in sys.path:  # for the modules beside it
        sys.path.append(str(file.parent))
    exec(code, vars(module))
    return module


def _cause(error: Exception) -> str:
    """With the file and line, if it came from the user's code."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"
