# What the package exports. `__init__.py` reads this list.
from .client.client import Client as Client, connect as connect
from .core.errors import (
    ForbiddenError as ForbiddenError,
    InputError as InputError,
    ModelError as ModelError,
    NextstopError as NextstopError,
    NotFoundError as NotFoundError,
    StoreError as StoreError,
    WorkerError as WorkerError,
)
from .core.frames import to_frame as to_frame
from .core.records.accounts import (
    Issued as Issued,
    NotificationSettings as NotificationSettings,
    ReportProblem as ReportProblem,
    Subscribed as Subscribed,
    Token as Token,
)
from .core.records.friends import (
    Friend as Friend,
    Invitation as Invitation,
    SharedRoutine as SharedRoutine,
)
from .core.records.guide import (
    Answer as Answer,
    Feedback as Feedback,
    PlannedStop as PlannedStop,
    Recommendation as Recommendation,
    Row as Row,
    Wish as Wish,
)
from .core.records.habits import (
    Area as Area,
    Arrival as Arrival,
    CalibrationBand as CalibrationBand,
    ForecastScore as ForecastScore,
    Routine as Routine,
)
from .core.records.history import (
    Day as Day,
    Edit as Edit,
    Fix as Fix,
    Overview as Overview,
    Source as Source,
    SpanContents as SpanContents,
    Stay as Stay,
    Stored as Stored,
    TimeSpent as TimeSpent,
    Visit as Visit,
    VisitArea as VisitArea,
    VisitCorrection as VisitCorrection,
)
from .core.records.ingest import (
    Import as Import,
    ImportReport as ImportReport,
    Job as Job,
    Skipped as Skipped,
    Town as Town,
    Towns as Towns,
    UndoneImport as UndoneImport,
)
from .core.records.places import (
    LabelledCategory as LabelledCategory,
    OpeningDay as OpeningDay,
    Place as Place,
    PlaceChange as PlaceChange,
    PlaceCorrection as PlaceCorrection,
    PlacesStored as PlacesStored,
    TagCount as TagCount,
)
from .core.records.plans import SavedPlan as SavedPlan, SavedStop as SavedStop
from .core.records.scenarios import (
    Estimate as Estimate,
    Experiment as Experiment,
    Responses as Responses,
    RowResponses as RowResponses,
    Scenario as Scenario,
)
from .core.records.summary import (
    ModeTotal as ModeTotal,
    Summary as Summary,
    VisitedTown as VisitedTown,
)
from .core.records.trips import (
    Journey as Journey,
    Leg as Leg,
    ModeCorrection as ModeCorrection,
    Trip as Trip,
)
from .engine.engine import Engine as Engine, open as open
from .engine.models.research import (
    evaluate as evaluate,
    evaluate_discovery as evaluate_discovery,
    reproduce as reproduce,
)
from .engine.models.training import TrainReport as TrainReport
from .engine.storage.backup_and_restore import restore as restore
from .formats import ImportOptions as ImportOptions
from .mining.periods import Period as Period, find_periods as find_periods
from .operations.doors import UserView as UserView

__version__: str
