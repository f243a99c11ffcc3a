"""The settings of `fusion`."""

from collections.abc import Sequence

from pydantic import Field, field_validator

from nextstop.models.base import Config
from nextstop.models.fusion import signals


class FusionConfig(Config):
    examples: int = Field(default=160_000, ge=100)  # at most; this bounds time and memory
    epochs: int = Field(default=3, ge=1)
    width: int = Field(default=96, ge=2)
    learning_rate: float = Field(default=0.005, gt=0)
    without: tuple[str, ...] = ()  # groups of signals to leave out
    janicp: bool = False
    routines: bool = False

    @field_validator("without", mode="before")
    @classmethod
    def _known_groups(cls, value: str | Sequence[str]) -> Sequence[str]:
        groups = value.split(",") if isinstance(value, str) else value
        if not {*groups, "routines"} < set(signals.NAMES):
            raise ValueError(f"choose some, but not all, of {', '.join(signals.NAMES)}")
        return groups
