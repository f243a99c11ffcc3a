"""nextstop learns where people go and recommends where they will want to go next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextstop.core.errors import (
        InputError,
        ModelError,
        NextstopError,
        NotFoundError,
        StoreError,
        WorkerError,
    )
    from nextstop.core.frames import to_frame
    from nextstop.core.records import (
        Area,
        Arrival,
        CalibrationBand,
        Edit,
        Feedback,
        ForecastScore,
        Friend,
        Import,
        Invitation,
        Place,
        PlaceChange,
        PlaceCorrection,
        PlannedStop,
        Recommendation,
        Routine,
        SharedRoutine,
        Source,
        Stay,
        TimeSpent,
        UndoneImport,
        Visit,
        VisitCorrection,
    )
    from nextstop.engine.engine import Engine, open
    from nextstop.engine.ingest.importer import ImportReport
    from nextstop.engine.research import evaluate, evaluate_discovery, reproduce
    from nextstop.engine.storage.backup_and_restore import restore
    from nextstop.engine.training import TrainReport
    from nextstop.formats import ImportOptions, Skipped
    from nextstop.mining.periods import Period, find_periods

# Imported on first use, so that `nextstop --help` does not wait for NumPy.
_HOMES = {
    "core.errors": (
        "InputError",
        "ModelError",
        "NextstopError",
        "NotFoundError",
        "StoreError",
        "WorkerError",
    ),
    "core.records": (
        "Area",
        "Arrival",
        "CalibrationBand",
        "Edit",
        "Feedback",
        "ForecastScore",
        "Friend",
        "Import",
        "Invitation",
        "Place",
        "PlaceChange",
        "PlaceCorrection",
        "PlannedStop",
        "Recommendation",
        "Routine",
        "SharedRoutine",
        "Source",
        "Stay",
        "TimeSpent",
        "UndoneImport",
        "Visit",
        "VisitCorrection",
    ),
    "core.frames": ("to_frame",),
    "formats": ("ImportOptions", "Skipped"),
    "engine.ingest.importer": ("ImportReport",),
    "engine.training": ("TrainReport",),
    "mining.periods": ("Period", "find_periods"),
    "engine.storage.backup_and_restore": ("restore",),
    "engine.engine": ("Engine", "open"),
    "engine.research": ("evaluate", "evaluate_discovery", "reproduce"),
}

__all__ = [
    "Area",
    "Arrival",
    "CalibrationBand",
    "Edit",
    "Engine",
    "Feedback",
    "ForecastScore",
    "Friend",
    "Import",
    "ImportOptions",
    "ImportReport",
    "InputError",
    "Invitation",
    "ModelError",
    "NextstopError",
    "NotFoundError",
    "Period",
    "Place",
    "PlaceChange",
    "PlaceCorrection",
    "PlannedStop",
    "Recommendation",
    "Routine",
    "SharedRoutine",
    "Skipped",
    "Source",
    "Stay",
    "StoreError",
    "TimeSpent",
    "TrainReport",
    "UndoneImport",
    "Visit",
    "VisitCorrection",
    "WorkerError",
    "evaluate",
    "evaluate_discovery",
    "find_periods",
    "open",
    "reproduce",
    "restore",
    "to_frame",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
