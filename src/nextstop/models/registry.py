"""Models by name. Each is imported only when asked for, since some need PyTorch."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from nextstop.core.errors import ModelError
from nextstop.models.base import Model

DEFAULT_MODEL = "fusion"
MODELS = {
    "fusion": "nextstop.models.fusion.model:Fusion",
    "popular": "nextstop.models.popular:Popular",
    "nearby-popular": "nextstop.models.popular:NearbyPopular",
    "counting": "nextstop.models.counting:Counting",
    "item-cf": "nextstop.models.item_cf:ItemCf",
    "periodic-cf": "nextstop.models.periodic_cf:PeriodicCf",
    "janicp": "nextstop.models.janicp.model:Janicp",
    "janicp-inherent": "nextstop.models.janicp.model:InherentJanicp",
    "janicp-contextual": "nextstop.models.janicp.model:ContextualJanicp",
}


def create(name: str, settings: Mapping[str, Any] | None = None) -> Model:
    """An untrained model, with `settings` in place of its defaults."""
    if name not in MODELS:
        raise ModelError(f"There is no model called {name!r}. Choose from: {', '.join(MODELS)}.")
    model: Model = resolve_name(MODELS[name])()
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
