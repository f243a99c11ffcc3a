"""Models' settings from a TOML file, which has a table for each model."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from nextstop.core.errors import InputError, ModelError, NoPyTorchError
from nextstop.models.registry import create


def read_settings(path: Path) -> dict[str, dict[str, Any]]:
    """Every table is checked, used or not, so that a misspelt name cannot pass in silence."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
        for name, settings in tables.items():
            if not isinstance(settings, dict):
                raise InputError(f"{name} must stand under a model's name, such as [janicp].")
            if ":" not in name:  # a class is imported, and checked, only if `evaluate` is given it
                with suppress(NoPyTorchError):  # that is reported if the model is asked for
                    create(name, settings)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: TOML must be saved as UTF-8.") from None
    except (ValueError, ModelError) as error:
        raise InputError(f"{path}: {error}") from None
    return tables
