"""Where one user will go on the coming days, and when.

`signals` describes each area and day, `network` turns that into a chance, `chances` allows for
silence and distance, `arrivals` adds the times of day, `agenda` settles their clashes, and
`backtesting` scores the result.
"""

from nextstop.mining.forecast.arrivals import expected_arrivals, next_arrivals, today_of
from nextstop.mining.forecast.backtesting import Backtest, backtest, score_of
from nextstop.mining.forecast.chances import LISTED_FROM, freshness
from nextstop.mining.forecast.expected import Expected
from nextstop.mining.forecast.history import (
    Habit,
    History,
    forget_routines,
    local_days,
    routines_by_area,
)
from nextstop.mining.forecast.reasons import doubts, explains, visit_counts

__all__ = [
    "LISTED_FROM",
    "Backtest",
    "Expected",
    "Habit",
    "History",
    "backtest",
    "doubts",
    "expected_arrivals",
    "explains",
    "forget_routines",
    "freshness",
    "local_days",
    "next_arrivals",
    "routines_by_area",
    "score_of",
    "today_of",
    "visit_counts",
]
