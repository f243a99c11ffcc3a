# What the package exports. `__init__.py` reads this list.
from .core.errors import (
    InputError as InputError,
    ModelError as ModelError,
    NextstopError as NextstopError,
    NotFoundError as NotFoundError,
    StoreError as StoreError,
    WorkerError as WorkerError,
)
from .core.frames import to_frame as to_frame
from .core.records.friends import (
    Friend as Friend,
    Invitation as Invitation,
    SharedRoutine as SharedRoutine,
)
from .core.records.guide import (
    Feedback as Feedback,
    PlannedStop as PlannedStop,
    Recommendation as Recommendation,
)
from .core.records.habits import (
    Area as Area,
    Arrival as Arrival,
    CalibrationBand as CalibrationBand,
    ForecastScore as ForecastScore,
    Routine as Routine,
)
from .core.records.history import (
    Edit as Edit,
    Source as Source,
    Stay as Stay,
    TimeSpent as TimeSpent,
    Visit as Visit,
    VisitCorrection as VisitCorrection,
)
from .core.records.ingest import (
    Import as Import,
    ImportReport as ImportReport,
    UndoneImport as UndoneImport,
)
from .core.records.places import (
    Place as Place,
    PlaceChange as PlaceChange,
    PlaceCorrection as PlaceCorrection,
)
from .engine.engine import Engine as Engine, open as open
from .engine.models.research import (
    evaluate as evaluate,
    evaluate_discovery as evaluate_discovery,
    reproduce as reproduce,
)
from .engine.models.training import TrainReport as TrainReport
from .engine.storage.backup_and_restore import restore as restore
from .formats import ImportOptions as ImportOptions, Skipped as Skipped
from .mining.periods import Period as Period, find_periods as find_periods

__version__: str
