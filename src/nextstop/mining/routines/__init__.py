"""Routines: on which days, and at what time, one user arrives at one area or kind of place."""

from nextstop.mining.routines.attendance import Attendance, attendance_of
from nextstop.mining.routines.by_kind import KindRoutine, find_kind_routines
from nextstop.mining.routines.days import Arrivals, arrivals_of, observed_days
from nextstop.mining.routines.finding import find_routines
from nextstop.mining.routines.outings import OUTING, outings_of
from nextstop.mining.routines.pattern import Pattern
from nextstop.mining.routines.schedule import LAST, Kind

__all__ = [
    "LAST",
    "OUTING",
    "Arrivals",
    "Attendance",
    "Kind",
    "KindRoutine",
    "Pattern",
    "arrivals_of",
    "attendance_of",
    "find_kind_routines",
    "find_routines",
    "observed_days",
    "outings_of",
]
